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
    writeBuffer().putShort(position(coordinates) * Short.BYTES, value);
    return this;
  }

  /** Sets every value from an array of exactly as many. */
  public final void copyFrom(short[] source) {
    copyFrom(ShortBuffer.wrap(source));
  }

  /** Sets every value from what remains in a buffer, which must be exactly as many. */
  public final void copyFrom(ShortBuffer source) {
    checkValueCount(source.remaining());
    writeBuffer().asShortBuffer().put(source);
  }

  /** Copies every value to the start of an array. */
  public final void copyTo(short[] target) {
    copyTo(ShortBuffer.wrap(target));
  }

  /** Puts every value into a buffer. */
  public final void copyTo(ShortBuffer target) {
    target.put(readBuffer().asShortBuffer());
  }

  /** Returns every value in a new array. */
  @Override
  public final short[] toArray() {
    short[] values = new short[valueCount()];
    copyTo(values);
    return values;
  }

  @Override
  protected final void copyFromArray(Object source) {
    copyFrom((short[]) source);
  }

  @Override
  protected final Short valueAt(int position) {
    return readBuffer().getShort(position * Short.BYTES);
  }
}
