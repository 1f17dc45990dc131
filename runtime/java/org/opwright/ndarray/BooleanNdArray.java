package org.opwright.ndarray;

import java.nio.BufferOverflowException;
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
    return forReading().bytes()[position(coordinates)] != 0;
  }

  /** Returns one value, boxed. */
  public final Boolean getObject(long... coordinates) {
    return getBoolean(coordinates);
  }

  /** Sets one value, and returns this tensor. */
  public final BooleanNdArray setBoolean(boolean value, long... coordinates) {
    forWriting().bytes()[position(coordinates)] = (byte) (value ? 1 : 0);
    return this;
  }

  /** Sets every value from an array of exactly as many. */
  public final void copyFrom(boolean[] source) {
    checkValueCount(source.length);
    byte[] bytes = forWriting().bytes();
    for (int i = 0; i < source.length; i++) {
      bytes[i] = (byte) (source[i] ? 1 : 0);
    }
  }

  /** Sets every value from what remains in a buffer. Any byte but 0 is true. */
  public final void copyFrom(ByteBuffer source) {
    checkValueCount(source.remaining());
    byte[] bytes = forWriting().bytes();
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) (source.get() != 0 ? 1 : 0);
    }
  }

  /** Copies every value to the start of an array. */
  public final void copyTo(boolean[] target) {
    byte[] bytes = forReading().bytes();
    if (target.length < bytes.length) {
      throw new BufferOverflowException();
    }
    for (int i = 0; i < bytes.length; i++) {
      target[i] = bytes[i] != 0;
    }
  }

  /** Puts every value into a buffer, as 0 or 1. */
  public final void copyTo(ByteBuffer target) {
    target.put(readBuffer());
  }

  /** Returns every value in a new array. */
  @Override
  public final boolean[] toArray() {
    boolean[] values = new boolean[valueCount()];
    copyTo(values);
    return values;
  }

  @Override
  protected final void copyFromArray(Object source) {
    copyFrom((boolean[]) source);
  }

  @Override
  protected final Object valueAt(int position) {
    return forReading().bytes()[position] != 0;
  }
}
