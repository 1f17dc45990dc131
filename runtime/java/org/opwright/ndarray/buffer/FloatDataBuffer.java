// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray.buffer;

import org.opwright.internal.Values;

/** A buffer of {@code float}. */
public class FloatDataBuffer extends DataBuffer<Float> {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  protected FloatDataBuffer(Values values) {
    super(values);
  }

  /** Returns one value. */
  public final float getFloat(long index) {
    return getObject(index);
  }

  /** Sets one value, and returns this buffer. */
  public final FloatDataBuffer setFloat(float value, long index) {
    setObject(value, index);
    return this;
  }

  /** Fills a Java array with the first values, and returns this buffer. */
  public final FloatDataBuffer read(float[] target) {
    return read(target, 0, target.length);
  }

  /** Fills a part of a Java array with the first values, and returns this buffer. */
  public final FloatDataBuffer read(float[] target, int offset, int count) {
    readArray(target, offset, count);
    return this;
  }

  /** Sets the first values from a Java array, and returns this buffer. */
  public final FloatDataBuffer write(float[] source) {
    return write(source, 0, source.length);
  }

  /** Sets the first values from a part of a Java array, and returns this buffer. */
  public final FloatDataBuffer write(float[] source, int offset, int count) {
    writeArray(source, offset, count);
    return this;
  }

  @Override
  public final FloatDataBuffer offset(long index) {
    return slice(index, size() - index);
  }

  @Override
  public final FloatDataBuffer narrow(long count) {
    return slice(0, count);
  }

  @Override
  public final FloatDataBuffer slice(long index, long count) {
    return new FloatDataBuffer(range(index, count));
  }
}
