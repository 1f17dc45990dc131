// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray.buffer;

import org.opwright.internal.Values;

/** A buffer of {@code boolean}. */
public class BooleanDataBuffer extends DataBuffer<Boolean> {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  protected BooleanDataBuffer(Values values) {
    super(values);
  }

  /** Returns one value. */
  public final boolean getBoolean(long index) {
    return getObject(index);
  }

  /** Sets one value, and returns this buffer. */
  public final BooleanDataBuffer setBoolean(boolean value, long index) {
    setObject(value, index);
    return this;
  }

  /** Fills a Java array with the first values, and returns this buffer. */
  public final BooleanDataBuffer read(boolean[] target) {
    return read(target, 0, target.length);
  }

  /** Fills a part of a Java array with the first values, and returns this buffer. */
  public final BooleanDataBuffer read(boolean[] target, int offset, int count) {
    readArray(target, offset, count);
    return this;
  }

  /** Sets the first values from a Java array, and returns this buffer. */
  public final BooleanDataBuffer write(boolean[] source) {
    return write(source, 0, source.length);
  }

  /** Sets the first values from a part of a Java array, and returns this buffer. */
  public final BooleanDataBuffer write(boolean[] source, int offset, int count) {
    writeArray(source, offset, count);
    return this;
  }

  @Override
  public final BooleanDataBuffer offset(long index) {
    return slice(index, size() - index);
  }

  @Override
  public final BooleanDataBuffer narrow(long count) {
    return slice(0, count);
  }

  @Override
  public final BooleanDataBuffer slice(long index, long count) {
    return new BooleanDataBuffer(range(index, count));
  }
}
