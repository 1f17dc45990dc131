package org.opwright.ndarray;

import java.util.Arrays;
import java.util.stream.LongStream;

/** The sizes of a tensor's dimensions. In a graph, any size or the rank itself may be unknown. */
public final class Shape {
  /** Stands for a size that is not known. */
  public static final long UNKNOWN_SIZE = -1;

  private static final Shape UNKNOWN = new Shape(null);

  private final long[] sizes;

  private Shape(long[] sizes) {
    this.sizes = sizes;
  }

  /** Returns the shape of unknown rank. */
  public static Shape unknown() {
    return UNKNOWN;
  }

  /** Returns the shape with no dimensions. */
  public static Shape scalar() {
    return of();
  }

  /** Returns the shape with these sizes, each at least 0 or {@link #UNKNOWN_SIZE}. */
  public static Shape of(long... sizes) {
    for (long size : sizes) {
      if (size < UNKNOWN_SIZE) {
        throw new IllegalArgumentException("a shape cannot be " + Arrays.toString(sizes));
      }
    }
    return new Shape(sizes.clone());
  }

  /** Returns the rank, or -1 if it is unknown. */
  public int numDimensions() {
    return isUnknown() ? -1 : sizes.length;
  }

  /** Returns the size of one dimension. A negative index counts from the end. */
  public long get(int dimension) {
    if (isUnknown()) {
      return UNKNOWN_SIZE;
    }
    if (dimension < -sizes.length || dimension >= sizes.length) {
      throw new IndexOutOfBoundsException("shape " + this + " has no dimension " + dimension);
    }
    return sizes[dimension < 0 ? dimension + sizes.length : dimension];
  }

  /** The same as {@link #get}. */
  public long size(int dimension) {
    return get(dimension);
  }

  /**
   * Returns the number of elements, or {@link #UNKNOWN_SIZE}.
   *
   * @throws ArithmeticException if it does not fit a {@code long}
   */
  public long size() {
    if (hasUnknownDimension()) {
      return UNKNOWN_SIZE;
    }
    if (has(0)) {
      return 0;
    }
    long count = 1;
    for (long size : sizes) {
      count = Math.multiplyExact(count, size);
    }
    return count;
  }

  /** Returns a copy of the sizes, or null if the rank is unknown. */
  public long[] asArray() {
    return isUnknown() ? null : sizes.clone();
  }

  /** Returns the dimensions from {@code begin} up to, but not including, {@code end}. */
  public Shape subShape(int begin, int end) {
    if (begin < 0 || begin > end || end > numDimensions()) {
      throw new IndexOutOfBoundsException(
          "shape " + this + " has no dimensions from " + begin + " to " + end);
    }
    return new Shape(Arrays.copyOfRange(sizes, begin, end));
  }

  /** Returns the first dimension alone. */
  public Shape head() {
    return take(1);
  }

  /** Returns every dimension but the first. */
  public Shape tail() {
    return isScalar() ? this : subShape(1, numDimensions());
  }

  /** Returns the first dimensions. */
  public Shape take(int count) {
    return subShape(0, count);
  }

  /** Returns the last dimensions. */
  public Shape takeLast(int count) {
    return subShape(numDimensions() - count, numDimensions());
  }

  /** Returns these dimensions and then the other's. If either rank is unknown, so is this one. */
  public Shape append(Shape other) {
    if (isUnknown() || other.isUnknown()) {
      return UNKNOWN;
    }
    return of(LongStream.concat(Arrays.stream(sizes), Arrays.stream(other.sizes)).toArray());
  }

  /** Returns this shape with a new last dimension. */
  public Shape append(long size) {
    return append(of(size));
  }

  /** Returns the other's dimensions and then these. */
  public Shape prepend(Shape other) {
    return other.append(this);
  }

  /** Returns this shape with a new first dimension. */
  public Shape prepend(long size) {
    return prepend(of(size));
  }

  /** Tells whether the rank is unknown. */
  public boolean isUnknown() {
    return sizes == null;
  }

  /** Tells whether the rank or any size is unknown. */
  public boolean hasUnknownDimension() {
    return isUnknown() || has(UNKNOWN_SIZE);
  }

  /** Tells whether the rank is 0. */
  public boolean isScalar() {
    return numDimensions() == 0;
  }

  /** Tells whether the rank is 1. */
  public boolean isVector() {
    return numDimensions() == 1;
  }

  /** Tells whether the rank is 2. */
  public boolean isMatrix() {
    return numDimensions() == 2;
  }

  /** Tells whether one tensor could have both this shape and the other. */
  public boolean isCompatibleWith(Shape other) {
    if (isUnknown() || other.isUnknown()) {
      return true;
    }
    if (sizes.length != other.sizes.length) {
      return false;
    }
    for (int i = 0; i < sizes.length; i++) {
      if (sizes[i] != other.sizes[i] && Math.min(sizes[i], other.sizes[i]) != UNKNOWN_SIZE) {
        return false;
      }
    }
    return true;
  }

  private boolean has(long wanted) {
    for (long size : sizes) {
      if (size == wanted) {
        return true;
      }
    }
    return false;
  }

  /** Tells whether the other is written the same, with unknown sizes in the same places. */
  @Override
  public boolean equals(Object other) {
    return other instanceof Shape shape && Arrays.equals(sizes, shape.sizes);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(sizes);
  }

  @Override
  public String toString() {
    return isUnknown() ? "<unknown>" : Arrays.toString(sizes);
  }
}
