// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray;

import java.nio.LongBuffer;
import java.util.stream.LongStream;
import org.opwright.internal.Values;
import org.opwright.ndarray.buffer.DataBuffer;
import org.opwright.ndarray.buffer.DataBuffers;
import org.opwright.ndarray.index.Index;

/** An array whose values Java sees as {@code long}. */
public class LongNdArray extends NdArray<Long> {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  protected LongNdArray(Values values, Shape shape) {
    super(values, shape);
  }

  @Override
  final LongNdArray view(Values shared, Shape shape) {
    return new LongNdArray(shared, shape);
  }

  /** Returns one value. */
  public final long getLong(long... coordinates) {
    return (Long) values.get(position(coordinates));
  }

  /** Sets one value, and returns this array. */
  public LongNdArray setLong(long value, long... coordinates) {
    values.set(position(coordinates), value);
    return this;
  }

  /** Sets every value from a Java array of exactly as many. */
  public final void copyFrom(long[] source) {
    writeAll(source, source.length);
  }

  /** Copies every value to the start of a Java array. */
  public final void copyTo(long[] target) {
    readAll(target, target.length);
  }

  /** Sets every value from what remains in a buffer, which must be exactly as many. */
  public final void copyFrom(LongBuffer source) {
    checkValueCount(source.remaining());
    if (source.hasArray()) {
      values.write(0, source.array(), source.arrayOffset() + source.position(), source.remaining());
    } else {
      copyFrom(DataBuffers.of(source));
    }
    source.position(source.limit());
  }

  /** Puts every value into a buffer. */
  public final void copyTo(LongBuffer target) {
    checkRoom(target.remaining());
    if (target.hasArray()) {
      values.read(0, target.array(), target.arrayOffset() + target.position(), (int) values.size());
    } else {
      copyTo(DataBuffers.of(target));
    }
    target.position(target.position() + (int) values.size());
  }

  /** Returns every value in a new Java array. */
  public final long[] toArray() {
    return (long[]) values.toArray();
  }

  /** Returns every value. */
  public final LongStream streamOfLongs() {
    return streamOfObjects().mapToLong(value -> value);
  }

  @Override
  public final NdArraySequence<LongNdArray> elements(int dimension) {
    return new NdArraySequence<>(leadingShape(dimension), this::get);
  }

  @Override
  public final NdArraySequence<LongNdArray> scalars() {
    return new NdArraySequence<>(valueShape, this::get);
  }

  @Override
  public final LongNdArray get(long... coordinates) {
    return (LongNdArray) super.get(coordinates);
  }

  @Override
  public final LongNdArray set(NdArray<Long> source, long... coordinates) {
    return (LongNdArray) super.set(source, coordinates);
  }

  @Override
  public final LongNdArray setObject(Long value, long... coordinates) {
    return (LongNdArray) super.setObject(value, coordinates);
  }

  @Override
  public final LongNdArray slice(Index... indices) {
    return (LongNdArray) super.slice(indices);
  }

  @Override
  public final LongNdArray withShape(Shape shape) {
    return (LongNdArray) super.withShape(shape);
  }

  @Override
  public final LongNdArray copyTo(NdArray<Long> target) {
    return (LongNdArray) super.copyTo(target);
  }

  @Override
  public final LongNdArray copyTo(DataBuffer<Long> target) {
    return (LongNdArray) super.copyTo(target);
  }

  @Override
  public final LongNdArray copyFrom(DataBuffer<Long> source) {
    return (LongNdArray) super.copyFrom(source);
  }
}
