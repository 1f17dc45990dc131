package org.opwright.ndarray;

import java.nio.IntBuffer;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.Dtype;

/** A tensor whose values Java sees as {@code int}. Bulk copies are row-major. */
public abstract class IntNdArray extends DenseTensor {
  /** For the runtime's own tensor classes. */
  protected IntNdArray(Dtype dtype, Shape shape) {
    super(dtype, shape);
  }

  /** Returns one value. */
  public final int getInt(long... coordinates) {
    return valueAt(position(coordinates));
  }

  /** Returns one value, boxed. */
  public final Integer getObject(long... coordinates) {
    return getInt(coordinates);
  }

  /** Sets one value, and returns this tensor. */
  public final IntNdArray setInt(int value, long... coordinates) {
    long position = position(coordinates);
    writeBuffer(position).putInt(index(position), value);
    return this;
  }

  /** Sets every value from an array of exactly as many. */
  public final void copyFrom(int[] source) {
    copyFrom(IntBuffer.wrap(source));
  }

  /** Sets every value from what remains in a buffer, which must be exactly as many. */
  public final void copyFrom(IntBuffer source) {
    writeChunks(source, chunk -> chunk.asIntBuffer().put(source));
  }

  /** Copies every value to the start of an array. */
  public final void copyTo(int[] target) {
    copyTo(IntBuffer.wrap(target));
  }

  /** Puts every value into a buffer. */
  public final void copyTo(IntBuffer target) {
    readChunks(target, chunk -> target.put(chunk.asIntBuffer()));
  }

  /** Returns every value in a new array. */
  @Override
  public final int[] toArray() {
    int[] values = new int[arrayLength()];
    copyTo(values);
    return values;
  }

  @Override
  protected final void copyFromArray(Object source) {
    copyFrom((int[]) source);
  }

  @Override
  protected final Integer valueAt(long position) {
    return readBuffer(position).getInt(index(position));
  }
}
