// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray.buffer;

import org.opwright.internal.Values;

/** A buffer of {@code double}. */
public class DoubleDataBuffer extends DataBuffer<Double> {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  protected DoubleDataBuffer(Values values) {
    super(values);
  }

  /** Returns one value. */
  public final double getDouble(long index) {
    return getObject(index);
  }

  /** Sets one value, and returns this buffer. */
  public final DoubleDataBuffer setDouble(double value, long index) {
    setObject(value, index);
    return this;
  }

  /** Fills a Java array with the first values, and returns this buffer. */
  public final DoubleDataBuffer read(double[] target) {
    return read(target, 0, target.length);
  }

  /** Fills a part of a Java array with the first values, and returns this buffer. */
  public final DoubleDataBuffer read(double[] target, int offset, int count) {
    readArray(target, offset, count);
    return this;
  }

  /** Sets the first values from a Java array, and returns this buffer. */
  public final DoubleDataBuffer write(double[] source) {
    return write(source, 0, source.length);
  }

  /** Sets the first values from a part of a Java array, and returns this buffer. */
  public final DoubleDataBuffer write(double[] source, int offset, int count) {
    writeArray(source, offset, count);
    return this;
  }

  @Override
  public final DoubleDataBuffer offset(long index) {
    return slice(index, size() - index);
  }

  @Override
  public final DoubleDataBuffer narrow(long count) {
    return slice(0, count);
  }

  @Override
  public final DoubleDataBuffer slice(long index, long count) {
    return new DoubleDataBuffer(range(index, count));
  }
}
