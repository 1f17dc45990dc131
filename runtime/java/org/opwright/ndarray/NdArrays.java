// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray;

import org.opwright.internal.Values;
import org.opwright.ndarray.buffer.DataBuffer;
import org.opwright.ndarray.buffer.BooleanDataBuffer;
import org.opwright.ndarray.buffer.ByteDataBuffer;
import org.opwright.ndarray.buffer.DoubleDataBuffer;
import org.opwright.ndarray.buffer.FloatDataBuffer;
import org.opwright.ndarray.buffer.IntDataBuffer;
import org.opwright.ndarray.buffer.LongDataBuffer;
import org.opwright.ndarray.buffer.ShortDataBuffer;
import org.opwright.ndarray.buffer.DataBuffers;

/** Makes arrays that are no tensors. They are on the heap, and need no closing. */
public final class NdArrays {
  private NdArrays() {}

  /** Returns a new array of this shape. */
  public static BooleanNdArray ofBooleans(Shape shape) {
    return wrap(shape, DataBuffers.ofBooleans(shape.size()));
  }

  /** Returns an array of rank 0. */
  public static BooleanNdArray scalarOf(boolean value) {
    return ofBooleans(Shape.scalar()).setBoolean(value);
  }

  /** Returns a view of these values, of rank 1. */
  public static BooleanNdArray vectorOf(boolean... values) {
    return wrap(Shape.of(values.length), DataBuffers.of(values));
  }

  /** Returns a view of a buffer's first values, in row-major order. */
  public static BooleanNdArray wrap(Shape shape, BooleanDataBuffer buffer) {
    return new BooleanNdArray(first(shape, buffer), shape);
  }

  /** Returns a new array of this shape. */
  public static ByteNdArray ofBytes(Shape shape) {
    return wrap(shape, DataBuffers.ofBytes(shape.size()));
  }

  /** Returns an array of rank 0. */
  public static ByteNdArray scalarOf(byte value) {
    return ofBytes(Shape.scalar()).setByte(value);
  }

  /** Returns a view of these values, of rank 1. */
  public static ByteNdArray vectorOf(byte... values) {
    return wrap(Shape.of(values.length), DataBuffers.of(values));
  }

  /** Returns a view of a buffer's first values, in row-major order. */
  public static ByteNdArray wrap(Shape shape, ByteDataBuffer buffer) {
    return new ByteNdArray(first(shape, buffer), shape);
  }

  /** Returns a new array of this shape. */
  public static ShortNdArray ofShorts(Shape shape) {
    return wrap(shape, DataBuffers.ofShorts(shape.size()));
  }

  /** Returns an array of rank 0. */
  public static ShortNdArray scalarOf(short value) {
    return ofShorts(Shape.scalar()).setShort(value);
  }

  /** Returns a view of these values, of rank 1. */
  public static ShortNdArray vectorOf(short... values) {
    return wrap(Shape.of(values.length), DataBuffers.of(values));
  }

  /** Returns a view of a buffer's first values, in row-major order. */
  public static ShortNdArray wrap(Shape shape, ShortDataBuffer buffer) {
    return new ShortNdArray(first(shape, buffer), shape);
  }

  /** Returns a new array of this shape. */
  public static IntNdArray ofInts(Shape shape) {
    return wrap(shape, DataBuffers.ofInts(shape.size()));
  }

  /** Returns an array of rank 0. */
  public static IntNdArray scalarOf(int value) {
    return ofInts(Shape.scalar()).setInt(value);
  }

  /** Returns a view of these values, of rank 1. */
  public static IntNdArray vectorOf(int... values) {
    return wrap(Shape.of(values.length), DataBuffers.of(values));
  }

  /** Returns a view of a buffer's first values, in row-major order. */
  public static IntNdArray wrap(Shape shape, IntDataBuffer buffer) {
    return new IntNdArray(first(shape, buffer), shape);
  }

  /** Returns a new array of this shape. */
  public static LongNdArray ofLongs(Shape shape) {
    return wrap(shape, DataBuffers.ofLongs(shape.size()));
  }

  /** Returns an array of rank 0. */
  public static LongNdArray scalarOf(long value) {
    return ofLongs(Shape.scalar()).setLong(value);
  }

  /** Returns a view of these values, of rank 1. */
  public static LongNdArray vectorOf(long... values) {
    return wrap(Shape.of(values.length), DataBuffers.of(values));
  }

  /** Returns a view of a buffer's first values, in row-major order. */
  public static LongNdArray wrap(Shape shape, LongDataBuffer buffer) {
    return new LongNdArray(first(shape, buffer), shape);
  }

  /** Returns a new array of this shape. */
  public static FloatNdArray ofFloats(Shape shape) {
    return wrap(shape, DataBuffers.ofFloats(shape.size()));
  }

  /** Returns an array of rank 0. */
  public static FloatNdArray scalarOf(float value) {
    return ofFloats(Shape.scalar()).setFloat(value);
  }

  /** Returns a view of these values, of rank 1. */
  public static FloatNdArray vectorOf(float... values) {
    return wrap(Shape.of(values.length), DataBuffers.of(values));
  }

  /** Returns a view of a buffer's first values, in row-major order. */
  public static FloatNdArray wrap(Shape shape, FloatDataBuffer buffer) {
    return new FloatNdArray(first(shape, buffer), shape);
  }

  /** Returns a new array of this shape. */
  public static DoubleNdArray ofDoubles(Shape shape) {
    return wrap(shape, DataBuffers.ofDoubles(shape.size()));
  }

  /** Returns an array of rank 0. */
  public static DoubleNdArray scalarOf(double value) {
    return ofDoubles(Shape.scalar()).setDouble(value);
  }

  /** Returns a view of these values, of rank 1. */
  public static DoubleNdArray vectorOf(double... values) {
    return wrap(Shape.of(values.length), DataBuffers.of(values));
  }

  /** Returns a view of a buffer's first values, in row-major order. */
  public static DoubleNdArray wrap(Shape shape, DoubleDataBuffer buffer) {
    return new DoubleNdArray(first(shape, buffer), shape);
  }

  /** Returns a new array of nulls. */
  public static <T> NdArray<T> ofObjects(Class<T> type, Shape shape) {
    return wrap(shape, DataBuffers.ofObjects(type, shape.size()));
  }

  /** Returns an array of rank 0. */
  @SuppressWarnings("unchecked")
  public static <T> NdArray<T> scalarOfObject(T value) {
    return ofObjects((Class<T>) value.getClass(), Shape.scalar()).setObject(value);
  }

  /** Returns a view of these values, of rank 1. */
  @SafeVarargs
  @SuppressWarnings("varargs")
  public static <T> NdArray<T> vectorOfObjects(T... values) {
    return wrap(Shape.of(values.length), DataBuffers.ofObjects(values));
  }

  /** Returns a view of a buffer's first values, in row-major order. */
  public static <T> NdArray<T> wrap(Shape shape, DataBuffer<T> buffer) {
    return new NdArray<>(first(shape, buffer), shape);
  }

  private static Values first(Shape shape, DataBuffer<?> buffer) {
    if (shape.hasUnknownDimension() || shape.size() > buffer.size()) {
      throw new IllegalArgumentException(buffer.size() + " values cannot have the shape " + shape);
    }
    return buffer.values().range(0, shape.size());
  }
}
