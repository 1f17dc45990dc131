package org.opwright.ndarray;

import java.nio.ByteBuffer;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.Dtype;

/** A tensor whose values Java sees as {@code byte}. Bulk copies are row-major. */
public abstract class ByteNdArray extends DenseTensor {
  /** For the runtime's own tensor classes. */
  protected ByteNdArray(Dtype dtype, Shape shape) {
    super(dtype, shape);
  }

  /** Returns one value. */
  public final byte getByte(long... coordinates) {
    return valueAt(position(coordinates));
  }

  /** Returns one value, boxed. */
  public final Byte getObject(long... coordinates) {
    return getByte(coordinates);
  }

  /** Sets one value, and returns this tensor. */
  public final ByteNdArray setByte(byte value, long... coordinates) {
    long position = position(coordinates);
    writeBuffer(position).put(index(position), value);
    return this;
  }

  /** Sets every value from an array of exactly as many. */
  public final void copyFrom(byte[] source) {
    copyFrom(ByteBuffer.wrap(source));
  }

  /** Sets every value from what remains in a buffer, which must be exactly as many. */
  public final void copyFrom(ByteBuffer source) {
    writeChunks(source, chunk -> chunk.put(source));
  }

  /** Copies every value to the start of an array. */
  public final void copyTo(byte[] target) {
    copyTo(ByteBuffer.wrap(target));
  }

  /** Puts every value into a buffer. */
  public final void copyTo(ByteBuffer target) {
    readChunks(target, target::put);
  }

  /** Returns every value in a new array. */
  @Override
  public final byte[] toArray() {
    byte[] values = new byte[arrayLength()];
    copyTo(values);
    return values;
  }

  @Override
  protected final void copyFromArray(Object source) {
    copyFrom((byte[]) source);
  }

  @Override
  protected final Byte valueAt(long position) {
    return readBuffer(position).get(index(position));
  }
}
