// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray.buffer;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import org.opwright.internal.ArrayValues;
import org.opwright.internal.BufferValues;
import org.opwright.internal.Values;

/** Makes data buffers. Each holds fewer than 2^31 values. */
public final class DataBuffers {
  private DataBuffers() {}

  /** Returns a new buffer of this many values. */
  public static BooleanDataBuffer ofBooleans(long size) {
    return of(new boolean[Values.arrayLength(size)]);
  }

  /** Returns a view of these values. */
  public static BooleanDataBuffer of(boolean... values) {
    return of(values, false, false);
  }

  /** Returns a view of these values, or of a copy of them. */
  public static BooleanDataBuffer of(boolean[] values, boolean readOnly, boolean makeCopy) {
    return new BooleanDataBuffer(new ArrayValues(makeCopy ? values.clone() : values, readOnly));
  }

  /** Returns a new buffer of this many values. */
  public static ByteDataBuffer ofBytes(long size) {
    return of(new byte[Values.arrayLength(size)]);
  }

  /** Returns a view of these values. */
  public static ByteDataBuffer of(byte... values) {
    return of(values, false, false);
  }

  /** Returns a view of these values, or of a copy of them. */
  public static ByteDataBuffer of(byte[] values, boolean readOnly, boolean makeCopy) {
    ByteBuffer buffer = ByteBuffer.wrap(makeCopy ? values.clone() : values);
    return of(readOnly ? buffer.asReadOnlyBuffer() : buffer);
  }

  /** Returns a view of what remains in a buffer. */
  public static ByteDataBuffer of(ByteBuffer buffer) {
    return new ByteDataBuffer(new BufferValues(buffer.slice()));
  }

  /** Returns a new buffer of this many values. */
  public static ShortDataBuffer ofShorts(long size) {
    return of(new short[Values.arrayLength(size)]);
  }

  /** Returns a view of these values. */
  public static ShortDataBuffer of(short... values) {
    return of(values, false, false);
  }

  /** Returns a view of these values, or of a copy of them. */
  public static ShortDataBuffer of(short[] values, boolean readOnly, boolean makeCopy) {
    ShortBuffer buffer = ShortBuffer.wrap(makeCopy ? values.clone() : values);
    return of(readOnly ? buffer.asReadOnlyBuffer() : buffer);
  }

  /** Returns a view of what remains in a buffer. */
  public static ShortDataBuffer of(ShortBuffer buffer) {
    return new ShortDataBuffer(new BufferValues(buffer.slice()));
  }

  /** Returns a new buffer of this many values. */
  public static IntDataBuffer ofInts(long size) {
    return of(new int[Values.arrayLength(size)]);
  }

  /** Returns a view of these values. */
  public static IntDataBuffer of(int... values) {
    return of(values, false, false);
  }

  /** Returns a view of these values, or of a copy of them. */
  public static IntDataBuffer of(int[] values, boolean readOnly, boolean makeCopy) {
    IntBuffer buffer = IntBuffer.wrap(makeCopy ? values.clone() : values);
    return of(readOnly ? buffer.asReadOnlyBuffer() : buffer);
  }

  /** Returns a view of what remains in a buffer. */
  public static IntDataBuffer of(IntBuffer buffer) {
    return new IntDataBuffer(new BufferValues(buffer.slice()));
  }

  /** Returns a new buffer of this many values. */
  public static LongDataBuffer ofLongs(long size) {
    return of(new long[Values.arrayLength(size)]);
  }

  /** Returns a view of these values. */
  public static LongDataBuffer of(long... values) {
    return of(values, false, false);
  }

  /** Returns a view of these values, or of a copy of them. */
  public static LongDataBuffer of(long[] values, boolean readOnly, boolean makeCopy) {
    LongBuffer buffer = LongBuffer.wrap(makeCopy ? values.clone() : values);
    return of(readOnly ? buffer.asReadOnlyBuffer() : buffer);
  }

  /** Returns a view of what remains in a buffer. */
  public static LongDataBuffer of(LongBuffer buffer) {
    return new LongDataBuffer(new BufferValues(buffer.slice()));
  }

  /** Returns a new buffer of this many values. */
  public static FloatDataBuffer ofFloats(long size) {
    return of(new float[Values.arrayLength(size)]);
  }

  /** Returns a view of these values. */
  public static FloatDataBuffer of(float... values) {
    return of(values, false, false);
  }

  /** Returns a view of these values, or of a copy of them. */
  public static FloatDataBuffer of(float[] values, boolean readOnly, boolean makeCopy) {
    FloatBuffer buffer = FloatBuffer.wrap(makeCopy ? values.clone() : values);
    return of(readOnly ? buffer.asReadOnlyBuffer() : buffer);
  }

  /** Returns a view of what remains in a buffer. */
  public static FloatDataBuffer of(FloatBuffer buffer) {
    return new FloatDataBuffer(new BufferValues(buffer.slice()));
  }

  /** Returns a new buffer of this many values. */
  public static DoubleDataBuffer ofDoubles(long size) {
    return of(new double[Values.arrayLength(size)]);
  }

  /** Returns a view of these values. */
  public static DoubleDataBuffer of(double... values) {
    return of(values, false, false);
  }

  /** Returns a view of these values, or of a copy of them. */
  public static DoubleDataBuffer of(double[] values, boolean readOnly, boolean makeCopy) {
    DoubleBuffer buffer = DoubleBuffer.wrap(makeCopy ? values.clone() : values);
    return of(readOnly ? buffer.asReadOnlyBuffer() : buffer);
  }

  /** Returns a view of what remains in a buffer. */
  public static DoubleDataBuffer of(DoubleBuffer buffer) {
    return new DoubleDataBuffer(new BufferValues(buffer.slice()));
  }

  /** Returns a new buffer of this many nulls. */
  public static <T> DataBuffer<T> ofObjects(Class<T> type, long size) {
    Object values = Array.newInstance(type, Values.arrayLength(size));
    return new DataBuffer<>(new ArrayValues(values, false));
  }

  /** Returns a view of these values. */
  @SafeVarargs
  @SuppressWarnings("varargs")
  public static <T> DataBuffer<T> ofObjects(T... values) {
    return new DataBuffer<>(new ArrayValues(values, false));
  }
}
