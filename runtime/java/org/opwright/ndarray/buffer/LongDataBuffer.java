// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray.buffer;

import org.opwright.internal.Values;

/** A buffer of {@code long}. */
public class LongDataBuffer extends DataBuffer<Long> {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  protected LongDataBuffer(Values values) {
    super(values);
  }

  /** Returns one value. */
  public final long getLong(long index) {
    return getObject(index);
  }

  /** Sets one value, and returns this buffer. */
  public final LongDataBuffer setLong(long value, long index) {
    setObject(value, index);
    return this;
  }

  /** Fills a Java array with the first values, and returns this buffer. */
  public final LongDataBuffer read(long[] target) {
    return read(target, 0, target.length);
  }

  /** Fills a part of a Java array with the first values, and returns this buffer. */
  public final LongDataBuffer read(long[] target, int offset, int count) {
    readArray(target, offset, count);
    return this;
  }

  /** Sets the first values from a Java array, and returns this buffer. */
  public final LongDataBuffer write(long[] source) {
    return write(source, 0, source.length);
  }

  /** Sets the first values from a part of a Java array, and returns this buffer. */
  public final LongDataBuffer write(long[] source, int offset, int count) {
    writeArray(source, offset, count);
    return this;
  }

  @Override
  public final LongDataBuffer offset(long index) {
    return slice(index, size() - index);
  }

  @Override
  public final LongDataBuffer narrow(long count) {
    return slice(0, count);
  }

  @Override
  public final LongDataBuffer slice(long index, long count) {
    return new LongDataBuffer(range(index, count));
  }
}
