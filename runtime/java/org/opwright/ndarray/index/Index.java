package org.opwright.ndarray.index;

/** Selects coordinates of one dimension of an array. {@link Indices} makes the usual ones. */
public interface Index {
  /** Returns how many it selects in a dimension of this size. */
  long numElements(long size);

  /** Returns the array's coordinate for one of the slice's, in a dimension of this size. */
  long mapCoordinate(long coordinate, long size);

  /** Tells whether it selects one coordinate, and the slice loses the dimension. */
  default boolean isPoint() {
    return false;
  }

  /** Tells whether each coordinate is sure to be one more than the last. */
  default boolean isConsecutive() {
    return false;
  }
}
