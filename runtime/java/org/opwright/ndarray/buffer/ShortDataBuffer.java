// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray.buffer;

import org.opwright.internal.Values;

/** A buffer of {@code short}. */
public class ShortDataBuffer extends DataBuffer<Short> {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  protected ShortDataBuffer(Values values) {
    super(values);
  }

  /** Returns one value. */
  public final short getShort(long index) {
    return getObject(index);
  }

  /** Sets one value, and returns this buffer. */
  public final ShortDataBuffer setShort(short value, long index) {
    setObject(value, index);
    return this;
  }

  /** Fills a Java array with the first values, and returns this buffer. */
  public final ShortDataBuffer read(short[] target) {
    return read(target, 0, target.length);
  }

  /** Fills a part of a Java array with the first values, and returns this buffer. */
  public final ShortDataBuffer read(short[] target, int offset, int count) {
    readArray(target, offset, count);
    return this;
  }

  /** Sets the first values from a Java array, and returns this buffer. */
  public final ShortDataBuffer write(short[] source) {
    return write(source, 0, source.length);
  }

  /** Sets the first values from a part of a Java array, and returns this buffer. */
  public final ShortDataBuffer write(short[] source, int offset, int count) {
    writeArray(source, offset, count);
    return this;
  }

  @Override
  public final ShortDataBuffer offset(long index) {
    return slice(index, size() - index);
  }

  @Override
  public final ShortDataBuffer narrow(long count) {
    return slice(0, count);
  }

  @Override
  public final ShortDataBuffer slice(long index, long count) {
    return new ShortDataBuffer(range(index, count));
  }
}
