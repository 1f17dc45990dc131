// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray;

import java.nio.DoubleBuffer;
import java.util.stream.DoubleStream;
import org.opwright.internal.Values;
import org.opwright.ndarray.buffer.DataBuffer;
import org.opwright.ndarray.buffer.DataBuffers;
import org.opwright.ndarray.index.Index;

/** An array whose values Java sees as {@code double}. */
public class DoubleNdArray extends NdArray<Double> {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  protected DoubleNdArray(Values values, Shape shape) {
    super(values, shape);
  }

  @Override
  final DoubleNdArray view(Values shared, Shape shape) {
    return new DoubleNdArray(shared, shape);
  }

  /** Returns one value. */
  public final double getDouble(long... coordinates) {
    return (Double) values.get(position(coordinates));
  }

  /** Sets one value, and returns this array. */
  public DoubleNdArray setDouble(double value, long... coordinates) {
    values.set(position(coordinates), value);
    return this;
  }

  /** Sets every value from a Java array of exactly as many. */
  public final void copyFrom(double[] source) {
    writeAll(source, source.length);
  }

  /** Copies every value to the start of a Java array. */
  public final void copyTo(double[] target) {
    readAll(target, target.length);
  }

  /** Sets every value from what remains in a buffer, which must be exactly as many. */
  public final void copyFrom(DoubleBuffer source) {
    checkValueCount(source.remaining());
    if (source.hasArray()) {
      values.write(0, source.array(), source.arrayOffset() + source.position(), source.remaining());
    } else {
      copyFrom(DataBuffers.of(source));
    }
    source.position(source.limit());
  }

  /** Puts every value into a buffer. */
  public final void copyTo(DoubleBuffer target) {
    checkRoom(target.remaining());
    if (target.hasArray()) {
      values.read(0, target.array(), target.arrayOffset() + target.position(), (int) values.size());
    } else {
      copyTo(DataBuffers.of(target));
    }
    target.position(target.position() + (int) values.size());
  }

  /** Returns every value in a new Java array. */
  public final double[] toArray() {
    return (double[]) values.toArray();
  }

  /** Returns every value. */
  public final DoubleStream streamOfDoubles() {
    return streamOfObjects().mapToDouble(value -> value);
  }

  @Override
  public final NdArraySequence<DoubleNdArray> elements(int dimension) {
    return new NdArraySequence<>(leadingShape(dimension), this::get);
  }

  @Override
  public final NdArraySequence<DoubleNdArray> scalars() {
    return new NdArraySequence<>(valueShape, this::get);
  }

  @Override
  public final DoubleNdArray get(long... coordinates) {
    return (DoubleNdArray) super.get(coordinates);
  }

  @Override
  public final DoubleNdArray set(NdArray<Double> source, long... coordinates) {
    return (DoubleNdArray) super.set(source, coordinates);
  }

  @Override
  public final DoubleNdArray setObject(Double value, long... coordinates) {
    return (DoubleNdArray) super.setObject(value, coordinates);
  }

  @Override
  public final DoubleNdArray slice(Index... indices) {
    return (DoubleNdArray) super.slice(indices);
  }

  @Override
  public final DoubleNdArray withShape(Shape shape) {
    return (DoubleNdArray) super.withShape(shape);
  }

  @Override
  public final DoubleNdArray copyTo(NdArray<Double> target) {
    return (DoubleNdArray) super.copyTo(target);
  }

  @Override
  public final DoubleNdArray copyTo(DataBuffer<Double> target) {
    return (DoubleNdArray) super.copyTo(target);
  }

  @Override
  public final DoubleNdArray copyFrom(DataBuffer<Double> source) {
    return (DoubleNdArray) super.copyFrom(source);
  }
}
