// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray.buffer;

import org.opwright.internal.Values;

/** A buffer of {@code int}. */
public class IntDataBuffer extends DataBuffer<Integer> {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  protected IntDataBuffer(Values values) {
    super(values);
  }

  /** Returns one value. */
  public final int getInt(long index) {
    return getObject(index);
  }

  /** Sets one value, and returns this buffer. */
  public final IntDataBuffer setInt(int value, long index) {
    setObject(value, index);
    return this;
  }

  /** Fills a Java array with the first values, and returns this buffer. */
  public final IntDataBuffer read(int[] target) {
    return read(target, 0, target.length);
  }

  /** Fills a part of a Java array with the first values, and returns this buffer. */
  public final IntDataBuffer read(int[] target, int offset, int count) {
    readArray(target, offset, count);
    return this;
  }

  /** Sets the first values from a Java array, and returns this buffer. */
  public final IntDataBuffer write(int[] source) {
    return write(source, 0, source.length);
  }

  /** Sets the first values from a part of a Java array, and returns this buffer. */
  public final IntDataBuffer write(int[] source, int offset, int count) {
    writeArray(source, offset, count);
    return this;
  }

  @Override
  public final IntDataBuffer offset(long index) {
    return slice(index, size() - index);
  }

  @Override
  public final IntDataBuffer narrow(long count) {
    return slice(0, count);
  }

  @Override
  public final IntDataBuffer slice(long index, long count) {
    return new IntDataBuffer(range(index, count));
  }
}
