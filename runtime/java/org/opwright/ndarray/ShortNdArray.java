package org.opwright.ndarray;

import java.nio.ShortBuffer;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.Dtype;

/** A tensor whose values Java sees as {@code short}. Bulk copies are row-major. */
public abstract class ShortNdArray extends DenseTensor {
  /** For the runtime's own tensor classes. */
  protected ShortNdArray(Dtype dtype, Shape shape) {
    super(dtype, shape);
  }

  /** Returns one value. */
  public final short getShort(long... coordinates) {
    return valueAt(position(coordinates));
  }

  /** Returns one value, boxed. */
  public final Short getObject(long... coordinates) {
    return getShort(coordinates);
  }

  /** Sets one value, and returns this tensor. */
  public final ShortNdArray setShort(short value, long... coordinates) {
    long position = position(coordinates);
    writeBuffer(position).putShort(index(position), value);
    return this;
  }

  /** Sets every value from an array of exactly as many. */
  public final void copyFrom(short[] source) {
    copyFrom(ShortBuffer.wrap(source));
  }

  /** Sets every value from what remains in a buffer, which must be exactly as many. */
  public final void copyFrom(ShortBuffer source) {
    writeChunks(source, chunk -> chunk.asShortBuffer().put(source));
  }

  /** Copies every value to the start of an array. */
  public final void copyTo(short[] target) {
    copyTo(ShortBuffer.wrap(target));
  }

  /** Puts every value into a buffer. */
  public final void copyTo(ShortBuffer target) {
    readChunks(target, chunk -> target.put(chunk.asShortBuffer()));
  }

  /** Returns every value in a new array. */
  @Override
  public final short[] toArray() {
    short[] values = new short[arrayLength()];
    copyTo(values);
    return values;
  }

  @Override
  protected final void copyFromArray(Object source) {
    copyFrom((short[]) source);
  }

  @Override
  protected final Short valueAt(long position) {
    return readBuffer(position).getShort(index(position));
  }
}
