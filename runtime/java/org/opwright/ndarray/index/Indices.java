package org.opwright.ndarray.index;

import java.util.Arrays;

/**
 * Makes the indices that {@code slice} takes. As in Python, a negative coordinate counts from the
 * end, and a range stops where the dimension does.
 */
public final class Indices {
  private static final Index NEW_AXIS = new Range(null, null, 1);
  private static final Index ELLIPSIS = new Range(null, null, 1);

  private Indices() {}

  /** Selects the whole dimension. */
  public static Index all() {
    return step(1);
  }

  /** Selects one coordinate, and drops the dimension. */
  public static Index at(long coordinate) {
    return at(coordinate, false);
  }

  /** Selects one coordinate. The dimension, if it is kept, has a size of 1. */
  public static Index at(long coordinate, boolean keepDim) {
    return new Chosen(new long[] {coordinate}, !keepDim);
  }

  /** Selects these coordinates, in this order. */
  public static Index seq(long... coordinates) {
    return new Chosen(coordinates.clone(), false);
  }

  /** Selects 0, 2, 4 and so on. */
  public static Index even() {
    return step(2);
  }

  /** Selects 1, 3, 5 and so on. */
  public static Index odd() {
    return sliceFrom(1, 2);
  }

  /** Selects the whole dimension, backwards. */
  public static Index flip() {
    return step(-1);
  }

  /** Is Python's {@code ::stride}. */
  public static Index step(long stride) {
    return new Range(null, null, stride);
  }

  /** Is Python's {@code start:}. */
  public static Index sliceFrom(long start) {
    return sliceFrom(start, 1);
  }

  /** Is Python's {@code start::stride}. */
  public static Index sliceFrom(long start, long stride) {
    return new Range(start, null, stride);
  }

  /** Is Python's {@code :end}. */
  public static Index sliceTo(long end) {
    return sliceTo(end, 1);
  }

  /** Is Python's {@code :end:stride}. */
  public static Index sliceTo(long end, long stride) {
    return new Range(null, end, stride);
  }

  /** Is Python's {@code start:end}. */
  public static Index range(long start, long end) {
    return slice(start, end);
  }

  /** Is Python's {@code start:end}. */
  public static Index slice(long start, long end) {
    return slice(start, end, 1);
  }

  /** Is Python's {@code start:end:stride}. */
  public static Index slice(long start, long end, long stride) {
    return new Range(start, end, stride);
  }

  /** Adds a dimension of size 1. */
  public static Index newAxis() {
    return NEW_AXIS;
  }

  /** Stands for {@link #all} in each dimension that the other indices leave. */
  public static Index ellipsis() {
    return ELLIPSIS;
  }

  private record Chosen(long[] coordinates, boolean isPoint) implements Index {
    @Override
    public long numElements(long size) {
      if (Arrays.stream(coordinates).anyMatch(x -> x < -size || x >= size)) {
        throw new IndexOutOfBoundsException(
            Arrays.toString(coordinates) + " is outside a dimension of size " + size);
      }
      return coordinates.length;
    }

    @Override
    public long mapCoordinate(long coordinate, long size) {
      return Math.floorMod(coordinates[(int) coordinate], size);
    }

    @Override
    public boolean isConsecutive() {
      return coordinates.length == 1;
    }
  }

  /** A bound that is null is the dimension's own. */
  private static final class Range implements Index {
    private final Long start;
    private final Long end;
    private final long stride;

    Range(Long start, Long end, long stride) {
      if (stride == 0) {
        throw new IllegalArgumentException("a stride must not be 0");
      }
      this.start = start;
      this.end = end;
      this.stride = stride;
    }

    @Override
    public long numElements(long size) {
      long stop = end != null ? within(end, size) : stride > 0 ? size : -1;
      long span = stop - mapCoordinate(0, size);
      int direction = Long.signum(stride);
      return Long.signum(span) == direction ? (span - direction) / stride + 1 : 0;
    }

    @Override
    public long mapCoordinate(long coordinate, long size) {
      long first = start != null ? within(start, size) : stride > 0 ? 0 : size - 1;
      return first + coordinate * stride;
    }

    @Override
    public boolean isConsecutive() {
      return stride == 1;
    }

    private long within(long bound, long size) {
      long lowest = stride > 0 ? 0 : -1;
      return Math.max(lowest, Math.min(bound < 0 ? bound + size : bound, lowest + size));
    }
  }
}
