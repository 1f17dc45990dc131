// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray.buffer;

import org.opwright.internal.Values;

/** A buffer of {@code byte}. */
public class ByteDataBuffer extends DataBuffer<Byte> {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  protected ByteDataBuffer(Values values) {
    super(values);
  }

  /** Returns one value. */
  public final byte getByte(long index) {
    return getObject(index);
  }

  /** Sets one value, and returns this buffer. */
  public final ByteDataBuffer setByte(byte value, long index) {
    setObject(value, index);
    return this;
  }

  /** Fills a Java array with the first values, and returns this buffer. */
  public final ByteDataBuffer read(byte[] target) {
    return read(target, 0, target.length);
  }

  /** Fills a part of a Java array with the first values, and returns this buffer. */
  public final ByteDataBuffer read(byte[] target, int offset, int count) {
    readArray(target, offset, count);
    return this;
  }

  /** Sets the first values from a Java array, and returns this buffer. */
  public final ByteDataBuffer write(byte[] source) {
    return write(source, 0, source.length);
  }

  /** Sets the first values from a part of a Java array, and returns this buffer. */
  public final ByteDataBuffer write(byte[] source, int offset, int count) {
    writeArray(source, offset, count);
    return this;
  }

  @Override
  public final ByteDataBuffer offset(long index) {
    return slice(index, size() - index);
  }

  @Override
  public final ByteDataBuffer narrow(long count) {
    return slice(0, count);
  }

  @Override
  public final ByteDataBuffer slice(long index, long count) {
    return new ByteDataBuffer(range(index, count));
  }
}
