// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray;

import java.nio.IntBuffer;
import java.util.stream.IntStream;
import org.opwright.internal.Values;
import org.opwright.ndarray.buffer.DataBuffer;
import org.opwright.ndarray.buffer.DataBuffers;
import org.opwright.ndarray.index.Index;

/** An array whose values Java sees as {@code int}. */
public class IntNdArray extends NdArray<Integer> {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  protected IntNdArray(Values values, Shape shape) {
    super(values, shape);
  }

  @Override
  final IntNdArray view(Values shared, Shape shape) {
    return new IntNdArray(shared, shape);
  }

  /** Returns one value. */
  public final int getInt(long... coordinates) {
    return (Integer) values.get(position(coordinates));
  }

  /** Sets one value, and returns this array. */
  public IntNdArray setInt(int value, long... coordinates) {
    values.set(position(coordinates), value);
    return this;
  }

  /** Sets every value from a Java array of exactly as many. */
  public final void copyFrom(int[] source) {
    writeAll(source, source.length);
  }

  /** Copies every value to the start of a Java array. */
  public final void copyTo(int[] target) {
    readAll(target, target.length);
  }

  /** Sets every value from what remains in a buffer, which must be exactly as many. */
  public final void copyFrom(IntBuffer source) {
    checkValueCount(source.remaining());
    if (source.hasArray()) {
      values.write(0, source.array(), source.arrayOffset() + source.position(), source.remaining());
    } else {
      copyFrom(DataBuffers.of(source));
    }
    source.position(source.limit());
  }

  /** Puts every value into a buffer. */
  public final void copyTo(IntBuffer target) {
    checkRoom(target.remaining());
    if (target.hasArray()) {
      values.read(0, target.array(), target.arrayOffset() + target.position(), (int) values.size());
    } else {
      copyTo(DataBuffers.of(target));
    }
    target.position(target.position() + (int) values.size());
  }

  /** Returns every value in a new Java array. */
  public final int[] toArray() {
    return (int[]) values.toArray();
  }

  /** Returns every value. */
  public final IntStream streamOfInts() {
    return streamOfObjects().mapToInt(value -> value);
  }

  @Override
  public final NdArraySequence<IntNdArray> elements(int dimension) {
    return new NdArraySequence<>(leadingShape(dimension), this::get);
  }

  @Override
  public final NdArraySequence<IntNdArray> scalars() {
    return new NdArraySequence<>(valueShape, this::get);
  }

  @Override
  public final IntNdArray get(long... coordinates) {
    return (IntNdArray) super.get(coordinates);
  }

  @Override
  public final IntNdArray set(NdArray<Integer> source, long... coordinates) {
    return (IntNdArray) super.set(source, coordinates);
  }

  @Override
  public final IntNdArray setObject(Integer value, long... coordinates) {
    return (IntNdArray) super.setObject(value, coordinates);
  }

  @Override
  public final IntNdArray slice(Index... indices) {
    return (IntNdArray) super.slice(indices);
  }

  @Override
  public final IntNdArray withShape(Shape shape) {
    return (IntNdArray) super.withShape(shape);
  }

  @Override
  public final IntNdArray copyTo(NdArray<Integer> target) {
    return (IntNdArray) super.copyTo(target);
  }

  @Override
  public final IntNdArray copyTo(DataBuffer<Integer> target) {
    return (IntNdArray) super.copyTo(target);
  }

  @Override
  public final IntNdArray copyFrom(DataBuffer<Integer> source) {
    return (IntNdArray) super.copyFrom(source);
  }
}
