package org.opwright.ndarray;

/** Something that has a shape. */
public interface Shaped {
  /** Returns the shape. */
  Shape shape();

  /** Returns the number of dimensions, or -1 if it is unknown. */
  default int rank() {
    return shape().numDimensions();
  }

  /** Returns the number of elements, or {@link Shape#UNKNOWN_SIZE}. */
  default long size() {
    return shape().size();
  }
}
