package org.opwright.internal;

import java.nio.FloatBuffer;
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
    long position = position(coordinates);
    writeBuffer(position).putShort(index(position), format.narrow(value));
    return this;
  }

  @Override
  public final void copyFrom(FloatBuffer source) {
    writeChunks(
        source,
        chunk -> {
          while (chunk.hasRemaining()) {
            chunk.putShort(format.narrow(source.get()));
          }
        });
  }

  @Override
  public final void copyTo(FloatBuffer target) {
    readChunks(
        target,
        chunk -> {
          while (chunk.hasRemaining()) {
            target.put(format.widen(chunk.getShort()));
          }
        });
  }

  @Override
  protected final Float valueAt(long position) {
    return format.widen(readBuffer(position).getShort(index(position)));
  }
}
