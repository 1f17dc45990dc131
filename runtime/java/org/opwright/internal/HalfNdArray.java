package org.opwright.internal;

import java.nio.BufferOverflowException;
import java.nio.FloatBuffer;
import java.nio.ShortBuffer;
import org.opwright.ndarray.FloatNdArray;
import org.opwright.ndarray.Shape;

/** A tensor of 16-bit floats, which are widened when read and rounded when written. */
public abstract class HalfNdArray extends FloatNdArray {
  private final HalfFloat format;

  protected HalfNdArray(Dtype dtype, Shape shape) {
    super(dtype, shape);
    format = dtype == Dtype.FLOAT16 ? HalfFloat.FLOAT16 : HalfFloat.BFLOAT16;
  }

  @Override
  public final FloatNdArray setFloat(float value, long... coordinates) {
    writeBuffer().putShort(position(coordinates) * Short.BYTES, format.narrow(value));
    return this;
  }

  @Override
  public final void copyFrom(FloatBuffer source) {
    checkValueCount(source.remaining());
    ShortBuffer halves = writeBuffer().asShortBuffer();
    while (source.hasRemaining()) {
      halves.put(format.narrow(source.get()));
    }
  }

  @Override
  public final void copyTo(FloatBuffer target) {
    ShortBuffer halves = readBuffer().asShortBuffer();
    if (target.remaining() < halves.remaining()) {
      throw new BufferOverflowException();
    }
    while (halves.hasRemaining()) {
      target.put(format.widen(halves.get()));
    }
  }

  @Override
  protected final Float valueAt(int position) {
    return format.widen(readBuffer().getShort(position * Short.BYTES));
  }
}
