package org.opwright.ndarray;

import java.nio.LongBuffer;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.Dtype;

/** A tensor whose values Java sees as {@code long}. Bulk copies are row-major. */
public abstract class LongNdArray extends DenseTensor {
  /** For the runtime's own tensor classes. */
  protected LongNdArray(Dtype dtype, Shape shape) {
    super(dtype, shape);
  }

  /** Returns one value. */
  public final long getLong(long... coordinates) {
    return valueAt(position(coordinates));
  }

  /** Returns one value, boxed. */
  public final Long getObject(long... coordinates) {
    return getLong(coordinates);
  }

  /** Sets one value, and returns this tensor. */
  public final LongNdArray setLong(long value, long... coordinates) {
    long position = position(coordinates);
    writeBuffer(position).putLong(index(position), value);
    return this;
  }

  /** Sets every value from an array of exactly as many. */
  public final void copyFrom(long[] source) {
    copyFrom(LongBuffer.wrap(source));
  }

  /** Sets every value from what remains in a buffer, which must be exactly as many. */
  public final void copyFrom(LongBuffer source) {
    writeChunks(source, chunk -> chunk.asLongBuffer().put(source));
  }

  /** Copies every value to the start of an array. */
  public final void copyTo(long[] target) {
    copyTo(LongBuffer.wrap(target));
  }

  /** Puts every value into a buffer. */
  public final void copyTo(LongBuffer target) {
    readChunks(target, chunk -> target.put(chunk.asLongBuffer()));
  }

  /** Returns every value in a new array. */
  @Override
  public final long[] toArray() {
    long[] values = new long[arrayLength()];
    copyTo(values);
    return values;
  }

  @Override
  protected final void copyFromArray(Object source) {
    copyFrom((long[]) source);
  }

  @Override
  protected final Long valueAt(long position) {
    return readBuffer(position).getLong(index(position));
  }
}
