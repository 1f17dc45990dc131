package org.opwright.internal;

import java.nio.BufferOverflowException;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.LongStream;
import org.opwright.ndarray.Shape;

/** Values with a shape. It is the part of {@code NdArray} that only the runtime needs. */
public abstract class ArrayBase {
  protected final Values values;

  /** For a tensor of complex numbers, this has one dimension more than the tensor. */
  protected final Shape valueShape;

  protected ArrayBase(Values values, Shape valueShape) {
    this.values = values;
    this.valueShape = valueShape;
  }

  /** Returns the shape. */
  public final Shape shape() {
    return values instanceof TensorValues tensor ? tensor.shape : valueShape;
  }

  /** Returns the row-major position of a value. */
  protected final long position(long[] coordinates) {
    if (coordinates.length != valueShape.numDimensions()) {
      throw noValueAt(coordinates);
    }
    return leadingPosition(coordinates);
  }

  /** Returns the row-major position among the first dimensions, one for each coordinate. */
  protected final long leadingPosition(long[] coordinates) {
    if (coordinates.length > valueShape.numDimensions()) {
      throw noValueAt(coordinates);
    }
    long position = 0;
    for (int i = 0; i < coordinates.length; i++) {
      long size = valueShape.get(i);
      if (coordinates[i] < 0 || coordinates[i] >= size) {
        throw noValueAt(coordinates);
      }
      position = position * size + coordinates[i];
    }
    return position;
  }

  /** Sets every value from a Java array of this length. */
  protected final void writeAll(Object array, int length) {
    checkValueCount(length);
    values.write(0, array, 0, length);
  }

  /** Copies every value to the start of a Java array of this length. */
  protected final void readAll(Object array, int length) {
    checkRoom(length);
    values.read(0, array, 0, (int) values.size());
  }

  /** Refuses a target that has room for fewer values than there are. */
  protected final void checkRoom(long count) {
    if (count < values.size()) {
      throw new BufferOverflowException();
    }
  }

  /** Refuses a source that has more or fewer values than this. */
  protected final void checkValueCount(long count) {
    if (count != values.size()) {
      throw new IllegalArgumentException(
          describe() + " takes " + values.size() + " values, got " + count);
    }
  }

  private IndexOutOfBoundsException noValueAt(long[] coordinates) {
    return new IndexOutOfBoundsException(
        describe() + " has no value at " + Arrays.toString(coordinates));
  }

  final String describe() {
    Object kind = values instanceof TensorValues tensor ? tensor.dtype : "an array";
    return kind + " of shape " + shape();
  }

  final boolean isClosed() {
    return values.owner() instanceof TensorValues tensor && tensor.isClosed();
  }

  /** Compares shapes and values. Two tensors must also have the same dtype and the same bits. */
  @Override
  public final boolean equals(Object other) {
    if (this == other) {
      return true;
    }
    if (!(other instanceof ArrayBase that)
        || isClosed()
        || that.isClosed()
        || !shape().equals(that.shape())
        || values.size() != that.values.size()) {
      return false;
    }
    if (values instanceof TensorValues ours && that.values instanceof TensorValues theirs) {
      return ours.hasBitsOf(theirs);
    }
    return LongStream.range(0, values.size())
        .allMatch(i -> Objects.deepEquals(values.get(i), that.values.get(i)));
  }

  /** Leaves out the values, so that a tensor in a set can still be written to or closed. */
  @Override
  public final int hashCode() {
    return shape().hashCode();
  }

  /** Returns the elements as nested lists. Of more than 1,000, it shows the corners. */
  @Override
  public final String toString() {
    return ArrayText.of(this);
  }
}
