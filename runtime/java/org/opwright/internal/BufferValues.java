// Generated from runtime/java-templates. Do not edit.
package org.opwright.internal;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** The values of an NIO buffer of numbers, from its start to its limit. */
public record BufferValues(Buffer buffer) implements Values {
  @Override
  public long size() {
    return buffer.limit();
  }

  @Override
  public Class<?> type() {
    if (buffer instanceof DoubleBuffer doubles) {
      return double.class;
    } else if (buffer instanceof FloatBuffer floats) {
      return float.class;
    } else if (buffer instanceof LongBuffer longs) {
      return long.class;
    } else if (buffer instanceof IntBuffer ints) {
      return int.class;
    } else if (buffer instanceof ShortBuffer shorts) {
      return short.class;
    } else if (buffer instanceof ByteBuffer bytes) {
      return byte.class;
    }
    throw new IllegalStateException("a buffer of no numbers");
  }

  @Override
  public Object owner() {
    return buffer.hasArray() ? buffer.array() : buffer;
  }

  @Override
  public Object get(long position) {
    if (buffer instanceof DoubleBuffer doubles) {
      return doubles.get((int) position);
    } else if (buffer instanceof FloatBuffer floats) {
      return floats.get((int) position);
    } else if (buffer instanceof LongBuffer longs) {
      return longs.get((int) position);
    } else if (buffer instanceof IntBuffer ints) {
      return ints.get((int) position);
    } else if (buffer instanceof ShortBuffer shorts) {
      return shorts.get((int) position);
    } else if (buffer instanceof ByteBuffer bytes) {
      return bytes.get((int) position);
    }
    throw new IllegalStateException("a buffer of no numbers");
  }

  @Override
  public void set(long position, Object value) {
    if (buffer instanceof DoubleBuffer doubles) {
      doubles.put((int) position, (Double) value);
    } else if (buffer instanceof FloatBuffer floats) {
      floats.put((int) position, (Float) value);
    } else if (buffer instanceof LongBuffer longs) {
      longs.put((int) position, (Long) value);
    } else if (buffer instanceof IntBuffer ints) {
      ints.put((int) position, (Integer) value);
    } else if (buffer instanceof ShortBuffer shorts) {
      shorts.put((int) position, (Short) value);
    } else if (buffer instanceof ByteBuffer bytes) {
      bytes.put((int) position, (Byte) value);
    }
  }

  @Override
  public void read(long position, Object array, int offset, int count) {
    if (buffer instanceof DoubleBuffer doubles) {
      doubles.get((int) position, (double[]) array, offset, count);
    } else if (buffer instanceof FloatBuffer floats) {
      floats.get((int) position, (float[]) array, offset, count);
    } else if (buffer instanceof LongBuffer longs) {
      longs.get((int) position, (long[]) array, offset, count);
    } else if (buffer instanceof IntBuffer ints) {
      ints.get((int) position, (int[]) array, offset, count);
    } else if (buffer instanceof ShortBuffer shorts) {
      shorts.get((int) position, (short[]) array, offset, count);
    } else if (buffer instanceof ByteBuffer bytes) {
      bytes.get((int) position, (byte[]) array, offset, count);
    }
  }

  @Override
  public void write(long position, Object array, int offset, int count) {
    if (buffer instanceof DoubleBuffer doubles) {
      doubles.put((int) position, (double[]) array, offset, count);
    } else if (buffer instanceof FloatBuffer floats) {
      floats.put((int) position, (float[]) array, offset, count);
    } else if (buffer instanceof LongBuffer longs) {
      longs.put((int) position, (long[]) array, offset, count);
    } else if (buffer instanceof IntBuffer ints) {
      ints.put((int) position, (int[]) array, offset, count);
    } else if (buffer instanceof ShortBuffer shorts) {
      shorts.put((int) position, (short[]) array, offset, count);
    } else if (buffer instanceof ByteBuffer bytes) {
      bytes.put((int) position, (byte[]) array, offset, count);
    }
  }
}
