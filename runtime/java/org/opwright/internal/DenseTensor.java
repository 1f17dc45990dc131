package org.opwright.internal;

import java.nio.Buffer;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.ndarray.Shape;
import org.opwright.proto.DataType;

/**
 * What every tensor class shares. Contents are copied on write, so that making a constant of a
 * tensor, or a tensor of a result, copies nothing.
 */
public abstract class DenseTensor implements Tensor {
  private static final int MAX_SHOWN = 100;

  private final Dtype dtype;
  private Shape shape;
  private TensorData data;
  private boolean shared;
  private Runnable onClose;

  protected DenseTensor(Dtype dtype, Shape shape) {
    this.dtype = dtype;
    this.shape = shape;
    this.data = TensorData.zeros(dtype, shape);
  }

  final Tensor adopt(TensorData contents, boolean isShared, Runnable action) {
    shape = contents.shape();
    data = contents;
    shared = isShared;
    onClose = action;
    return this;
  }

  final TensorData share() {
    shared = true;
    return forReading();
  }

  /** Returns the contents, which the caller must not change. */
  protected final TensorData forReading() {
    TensorData contents = data;
    if (contents == null) {
      throw new IllegalStateException("the tensor is closed");
    }
    return contents;
  }

  /** Returns contents that only this tensor has. */
  protected final TensorData forWriting() {
    if (shared) {
      data = forReading().copy();
      shared = false;
    }
    return forReading();
  }

  /** Returns the buffer that has a value, at the {@link #index} of its position. */
  protected final ByteBuffer readBuffer(long position) {
    return forReading().bytes().around(position * dtype.valueWidth());
  }

  protected final ByteBuffer writeBuffer(long position) {
    return forWriting().bytes().around(position * dtype.valueWidth());
  }

  protected final int index(long position) {
    return Bytes.within(position * dtype.valueWidth());
  }

  /** Has an action put each chunk into the target, which must have room for them all. */
  protected final void readChunks(Buffer target, Consumer<ByteBuffer> action) {
    checkRoom(target.remaining());
    for (ByteBuffer chunk : forReading().bytes().chunks()) {
      action.accept(chunk);
    }
  }

  /** Has an action fill each chunk from the source, whose limit is then just after its share. */
  protected final void writeChunks(Buffer source, Consumer<ByteBuffer> action) {
    checkValueCount(source.remaining());
    for (ByteBuffer chunk : forWriting().bytes().chunks()) {
      source.limit(source.position() + chunk.remaining() / dtype.valueWidth());
      action.accept(chunk);
    }
  }

  /** Returns how many Java values the tensor holds: two for each complex number. */
  private long valueCount() {
    return shape.size() * (dtype.isComplex() ? 2 : 1);
  }

  /** Returns the length of an array of all the values. */
  protected final int arrayLength() {
    if (valueCount() > Bytes.MAX_ARRAY) {
      throw TensorData.tooLarge(dtype, shape, "an array holds fewer than 2^31 values");
    }
    return (int) valueCount();
  }

  /** Refuses a target that has room for fewer values than the tensor has. */
  protected final void checkRoom(int count) {
    if (count < valueCount()) {
      throw new BufferOverflowException();
    }
  }

  /** Refuses a source that has more or fewer values than the tensor. */
  protected final void checkValueCount(int count) {
    if (count != valueCount()) {
      throw new IllegalArgumentException(
          dtype + " of shape " + shape + " takes " + valueCount() + " values, got " + count);
    }
  }

  /** Returns the row-major position of a value. */
  protected final long position(long[] coordinates) {
    int rank = shape.numDimensions();
    boolean valid = coordinates.length == (dtype.isComplex() ? rank + 1 : rank);
    long position = 0;
    for (int i = 0; valid && i < coordinates.length; i++) {
      long size = i < rank ? shape.get(i) : 2;
      valid = 0 <= coordinates[i] && coordinates[i] < size;
      position = position * size + coordinates[i];
    }
    if (!valid) {
      throw new IndexOutOfBoundsException(
          dtype + " of shape " + shape + " has no value at " + Arrays.toString(coordinates));
    }
    return position;
  }

  /** Returns every value in a new array, in row-major order. */
  public abstract Object toArray();

  /** Sets every value from an array like that of {@link #toArray}. */
  protected abstract void copyFromArray(Object source);

  /** Returns the value at a row-major position, for {@link #toString}. */
  protected abstract Object valueAt(long position);

  @Override
  public final Shape shape() {
    return shape;
  }

  @Override
  public final DataType dataType() {
    return dtype.dataType();
  }

  @Override
  public final ByteBuffer rawData() {
    if (numBytes() > Bytes.MAX_ARRAY) {
      throw TensorData.tooLarge(dtype, shape, "a buffer holds less than 2 GiB");
    }
    return share().encode().whole().asReadOnlyBuffer().order(ByteOrder.LITTLE_ENDIAN);
  }

  @Override
  public final long numBytes() {
    return forReading().numBytes();
  }

  @Override
  public final void close() {
    Runnable action = onClose;
    data = null;
    onClose = null;
    if (action != null) {
      action.run();
    }
  }

  @Override
  public final boolean equals(Object other) {
    return this == other
        || other instanceof DenseTensor that
            && data != null
            && that.data != null
            && dtype == that.dtype
            && shape.equals(that.shape)
            && (dtype == Dtype.STRING || data.bytes().hasContentsOf(that.data.bytes()))
            && Arrays.deepEquals(data.strings(), that.data.strings());
  }

  /** Leaves out the elements, so that a tensor in a set can still be written to or closed. */
  @Override
  public final int hashCode() {
    return Objects.hash(dtype, shape);
  }

  /** Returns the elements as nested lists, or only the dtype and shape if there are over 100. */
  @Override
  public final String toString() {
    if (data == null || shape.size() == 0 || shape.size() > MAX_SHOWN) {
      return "<" + (data == null ? "closed " : "") + dtype + " of shape " + shape + ">";
    }
    return show(0, 0);
  }

  private String show(int dimension, int position) {
    if (dimension == shape.numDimensions()) {
      return showElement(position);
    }
    String[] items = new String[(int) shape.get(dimension)];
    Arrays.setAll(items, i -> show(dimension + 1, position * items.length + i));
    return Arrays.toString(items);
  }

  private String showElement(int position) {
    if (dtype.isComplex()) {
      String imaginary = valueAt(2 * position + 1) + "j";
      return valueAt(2 * position) + (imaginary.startsWith("-") ? "" : "+") + imaginary;
    }
    Object value = valueAt(position);
    if (dtype.isUnsigned()) {
      long mask = -1L >>> (Long.SIZE - Byte.SIZE * dtype.width());
      return Long.toUnsignedString(((Number) value).longValue() & mask);
    }
    return dtype == Dtype.STRING ? "\"" + value + "\"" : value.toString();
  }
}
