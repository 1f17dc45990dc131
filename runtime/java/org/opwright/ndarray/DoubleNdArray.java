package org.opwright.ndarray;

import java.nio.DoubleBuffer;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.Dtype;

/** A tensor whose values Java sees as {@code double}. Bulk copies are row-major. */
public abstract class DoubleNdArray extends DenseTensor {
  /** For the runtime's own tensor classes. */
  protected DoubleNdArray(Dtype dtype, Shape shape) {
    super(dtype, shape);
  }

  /** Returns one value. */
  public final double getDouble(long... coordinates) {
    return valueAt(position(coordinates));
  }

  /** Returns one value, boxed. */
  public final Double getObject(long... coordinates) {
    return getDouble(coordinates);
  }

  /** Sets one value, and returns this tensor. */
  public final DoubleNdArray setDouble(double value, long... coordinates) {
    long position = position(coordinates);
    writeBuffer(position).putDouble(index(position), value);
    return this;
  }

  /** Sets every value from an array of exactly as many. */
  public final void copyFrom(double[] source) {
    copyFrom(DoubleBuffer.wrap(source));
  }

  /** Sets every value from what remains in a buffer, which must be exactly as many. */
  public final void copyFrom(DoubleBuffer source) {
    writeChunks(source, chunk -> chunk.asDoubleBuffer().put(source));
  }

  /** Copies every value to the start of an array. */
  public final void copyTo(double[] target) {
    copyTo(DoubleBuffer.wrap(target));
  }

  /** Puts every value into a buffer. */
  public final void copyTo(DoubleBuffer target) {
    readChunks(target, chunk -> target.put(chunk.asDoubleBuffer()));
  }

  /** Returns every value in a new array. */
  @Override
  public final double[] toArray() {
    double[] values = new double[arrayLength()];
    copyTo(values);
    return values;
  }

  @Override
  protected final void copyFromArray(Object source) {
    copyFrom((double[]) source);
  }

  @Override
  protected final Double valueAt(long position) {
    return readBuffer(position).getDouble(index(position));
  }
}
