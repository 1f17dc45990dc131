package org.opwright.internal;

import java.lang.reflect.Array;

/**
 * A row of values of one Java type, wherever they are. Every array, view and data buffer is one of
 * these with a shape. Callers check positions, and pass arrays of the right type.
 */
public interface Values {
  long size();

  /** Returns the type of one value, such as {@code float.class}. */
  Class<?> type();

  /** Returns what has the values, which is the same for all views of it. */
  Object owner();

  Object get(long position);

  void set(long position, Object value);

  void read(long position, Object array, int offset, int count);

  void write(long position, Object array, int offset, int count);

  /** Returns a view of some of them. */
  default Values range(long start, long count) {
    return new RangeValues(this, start, count);
  }

  /** Returns all of them in a new array. */
  default Object toArray() {
    Object array = Array.newInstance(type(), arrayLength(size()));
    read(0, array, 0, (int) size());
    return array;
  }

  /** Copies all of them to the start of a row of their type, which may overlap this one. */
  default void copyTo(Values target) {
    int step = owner() == target.owner() ? arrayLength(size()) : (int) Math.min(size(), 1 << 14);
    // Strings go from one tensor to another as bytes, since they need not be UTF-8.
    boolean asBytes = holdsStringBytes(this) && holdsStringBytes(target);
    Object array = Array.newInstance(asBytes ? byte[].class : type(), step);
    for (long done = 0; done < size(); done += step) {
      int count = (int) Math.min(step, size() - done);
      read(done, array, 0, count);
      target.write(done, array, 0, count);
    }
  }

  private static boolean holdsStringBytes(Values values) {
    return values.owner() instanceof TensorValues tensor && tensor.dtype == Dtype.STRING;
  }

  /** Refuses a number of values that no Java array can hold. */
  static int arrayLength(long count) {
    if (count < 0) {
      throw new IllegalArgumentException("an array needs a known size, got " + count);
    }
    if (count > Bytes.MAX_ARRAY) {
      throw new IllegalArgumentException(
          "an array holds fewer than 2^31 values, and so " + count + " is too large");
    }
    return (int) count;
  }
}
