package org.opwright.ndarray.buffer;

import java.lang.reflect.Array;
import java.nio.BufferOverflowException;
import java.nio.BufferUnderflowException;
import java.util.Objects;
import org.opwright.internal.Values;

/**
 * A row of values with no position, over a Java array or an NIO buffer. {@link DataBuffers} makes
 * them.
 *
 * @param <T> the type of a value, boxed
 */
public class DataBuffer<T> {
  final Values values;

  DataBuffer(Values values) {
    this.values = values;
  }

  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  public final Values values() {
    return values;
  }

  /** Returns the number of values. */
  public final long size() {
    return values.size();
  }

  /** Returns one value. */
  @SuppressWarnings("unchecked")
  public final T getObject(long index) {
    return (T) values.get(Objects.checkIndex(index, size()));
  }

  /** Sets one value, and returns this buffer. */
  public DataBuffer<T> setObject(T value, long index) {
    values.set(Objects.checkIndex(index, size()), value);
    return this;
  }

  /** Copies the first values to the start of another buffer, and returns this one. */
  public final DataBuffer<T> copyTo(DataBuffer<T> target, long count) {
    if (count > target.size()) {
      throw new BufferOverflowException();
    }
    narrow(count).values.copyTo(target.values);
    return this;
  }

  /** Returns a view of the values from this index on. */
  public DataBuffer<T> offset(long index) {
    return slice(index, size() - index);
  }

  /** Returns a view of the first values. */
  public DataBuffer<T> narrow(long count) {
    return slice(0, count);
  }

  /** Returns a view of some values. */
  public DataBuffer<T> slice(long index, long count) {
    return new DataBuffer<>(range(index, count));
  }

  final Values range(long index, long count) {
    return values.range(Objects.checkFromIndexSize(index, count, size()), count);
  }

  final void readArray(Object target, int offset, int count) {
    Objects.checkFromIndexSize(offset, count, Array.getLength(target));
    if (count > size()) {
      throw new BufferUnderflowException();
    }
    values.read(0, target, offset, count);
  }

  final void writeArray(Object source, int offset, int count) {
    Objects.checkFromIndexSize(offset, count, Array.getLength(source));
    if (count > size()) {
      throw new BufferOverflowException();
    }
    values.write(0, source, offset, count);
  }
}
