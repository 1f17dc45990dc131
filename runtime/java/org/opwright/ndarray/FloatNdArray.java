package org.opwright.ndarray;

import java.nio.FloatBuffer;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.Dtype;

/** A tensor whose values Java sees as {@code float}. Bulk copies are row-major. */
public abstract class FloatNdArray extends DenseTensor {
  /** For the runtime's own tensor classes. */
  protected FloatNdArray(Dtype dtype, Shape shape) {
    super(dtype, shape);
  }

  /** Returns one value. */
  public final float getFloat(long... coordinates) {
    return valueAt(position(coordinates));
  }

  /** Returns one value, boxed. */
  public final Float getObject(long... coordinates) {
    return getFloat(coordinates);
  }

  /** Sets one value, and returns this tensor. */
  public FloatNdArray setFloat(float value, long... coordinates) {
    long position = position(coordinates);
    writeBuffer(position).putFloat(index(position), value);
    return this;
  }

  /** Sets every value from an array of exactly as many. */
  public final void copyFrom(float[] source) {
    copyFrom(FloatBuffer.wrap(source));
  }

  /** Sets every value from what remains in a buffer, which must be exactly as many. */
  public void copyFrom(FloatBuffer source) {
    writeChunks(source, chunk -> chunk.asFloatBuffer().put(source));
  }

  /** Copies every value to the start of an array. */
  public final void copyTo(float[] target) {
    copyTo(FloatBuffer.wrap(target));
  }

  /** Puts every value into a buffer. */
  public void copyTo(FloatBuffer target) {
    readChunks(target, chunk -> target.put(chunk.asFloatBuffer()));
  }

  /** Returns every value in a new array. */
  @Override
  public final float[] toArray() {
    float[] values = new float[arrayLength()];
    copyTo(values);
    return values;
  }

  @Override
  protected final void copyFromArray(Object source) {
    copyFrom((float[]) source);
  }

  @Override
  protected Float valueAt(long position) {
    return readBuffer(position).getFloat(index(position));
  }
}
