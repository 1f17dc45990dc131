package org.opwright.ndarray;

import java.nio.ByteBuffer;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.Dtype;

/** A tensor whose values Java sees as {@code boolean}. Bulk copies are row-major. */
public abstract class BooleanNdArray extends DenseTensor {
  /** For the runtime's own tensor classes. */
  protected BooleanNdArray(Dtype dtype, Shape shape) {
    super(dtype, shape);
  }

  /** Returns one value. */
  public final boolean getBoolean(long... coordinates) {
    return valueAt(position(coordinates));
  }

  /** Returns one value, boxed. */
  public final Boolean getObject(long... coordinates) {
    return getBoolean(coordinates);
  }

  /** Sets one value, and returns this tensor. */
  public final BooleanNdArray setBoolean(boolean value, long... coordinates) {
    set(position(coordinates), value);
    return this;
  }

  /** Sets every value from an array of exactly as many. */
  public final void copyFrom(boolean[] source) {
    checkValueCount(source.length);
    for (int i = 0; i < source.length; i++) {
      set(i, source[i]);
    }
  }

  /** Sets every value from what remains in a buffer. Any byte but 0 is true. */
  public final void copyFrom(ByteBuffer source) {
    checkValueCount(source.remaining());
    for (int i = 0; source.hasRemaining(); i++) {
      set(i, source.get() != 0);
    }
  }

  /** Copies every value to the start of an array. */
  public final void copyTo(boolean[] target) {
    checkRoom(target.length);
    for (int i = 0, length = arrayLength(); i < length; i++) {
      target[i] = valueAt(i);
    }
  }

  /** Puts every value into a buffer, as 0 or 1. */
  public final void copyTo(ByteBuffer target) {
    readChunks(target, target::put);
  }

  /** Returns every value in a new array. */
  @Override
  public final boolean[] toArray() {
    boolean[] values = new boolean[arrayLength()];
    copyTo(values);
    return values;
  }

  @Override
  protected final void copyFromArray(Object source) {
    copyFrom((boolean[]) source);
  }

  @Override
  protected final Boolean valueAt(long position) {
    return readBuffer(position).get(index(position)) != 0;
  }

  private void set(long position, boolean value) {
    writeBuffer(position).put(index(position), (byte) (value ? 1 : 0));
  }
}
