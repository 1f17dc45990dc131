package org.opwright.internal;

import java.lang.reflect.Array;
import java.nio.ReadOnlyBufferException;

/** The values of a Java array of booleans or objects, for which NIO has no buffer. */
public record ArrayValues(Object owner, boolean isReadOnly) implements Values {
  @Override
  public long size() {
    return Array.getLength(owner);
  }

  @Override
  public Class<?> type() {
    return owner.getClass().getComponentType();
  }

  @Override
  public Object get(long position) {
    return Array.get(owner, (int) position);
  }

  @Override
  public void set(long position, Object value) {
    Array.set(writable(), (int) position, value);
  }

  @Override
  public void read(long position, Object array, int offset, int count) {
    System.arraycopy(owner, (int) position, array, offset, count);
  }

  @Override
  public void write(long position, Object array, int offset, int count) {
    System.arraycopy(array, offset, writable(), (int) position, count);
  }

  private Object writable() {
    if (isReadOnly) {
      throw new ReadOnlyBufferException();
    }
    return owner;
  }
}
