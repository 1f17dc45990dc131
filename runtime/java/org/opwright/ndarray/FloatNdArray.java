// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray;

import java.nio.FloatBuffer;
import org.opwright.internal.Values;
import org.opwright.ndarray.buffer.DataBuffer;
import org.opwright.ndarray.buffer.DataBuffers;
import org.opwright.ndarray.index.Index;

/** An array whose values Java sees as {@code float}. */
public class FloatNdArray extends NdArray<Float> {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  protected FloatNdArray(Values values, Shape shape) {
    super(values, shape);
  }

  @Override
  final FloatNdArray view(Values shared, Shape shape) {
    return new FloatNdArray(shared, shape);
  }

  /** Returns one value. */
  public final float getFloat(long... coordinates) {
    return (Float) values.get(position(coordinates));
  }

  /** Sets one value, and returns this array. */
  public FloatNdArray setFloat(float value, long... coordinates) {
    values.set(position(coordinates), value);
    return this;
  }

  /** Sets every value from a Java array of exactly as many. */
  public final void copyFrom(float[] source) {
    writeAll(source, source.length);
  }

  /** Copies every value to the start of a Java array. */
  public final void copyTo(float[] target) {
    readAll(target, target.length);
  }

  /** Sets every value from what remains in a buffer, which must be exactly as many. */
  public final void copyFrom(FloatBuffer source) {
    checkValueCount(source.remaining());
    if (source.hasArray()) {
      values.write(0, source.array(), source.arrayOffset() + source.position(), source.remaining());
    } else {
      copyFrom(DataBuffers.of(source));
    }
    source.position(source.limit());
  }

  /** Puts every value into a buffer. */
  public final void copyTo(FloatBuffer target) {
    checkRoom(target.remaining());
    if (target.hasArray()) {
      values.read(0, target.array(), target.arrayOffset() + target.position(), (int) values.size());
    } else {
      copyTo(DataBuffers.of(target));
    }
    target.position(target.position() + (int) values.size());
  }

  /** Returns every value in a new Java array. */
  public final float[] toArray() {
    return (float[]) values.toArray();
  }

  @Override
  public final NdArraySequence<FloatNdArray> elements(int dimension) {
    return new NdArraySequence<>(leadingShape(dimension), this::get);
  }

  @Override
  public final NdArraySequence<FloatNdArray> scalars() {
    return new NdArraySequence<>(valueShape, this::get);
  }

  @Override
  public final FloatNdArray get(long... coordinates) {
    return (FloatNdArray) super.get(coordinates);
  }

  @Override
  public final FloatNdArray set(NdArray<Float> source, long... coordinates) {
    return (FloatNdArray) super.set(source, coordinates);
  }

  @Override
  public final FloatNdArray setObject(Float value, long... coordinates) {
    return (FloatNdArray) super.setObject(value, coordinates);
  }

  @Override
  public final FloatNdArray slice(Index... indices) {
    return (FloatNdArray) super.slice(indices);
  }

  @Override
  public final FloatNdArray withShape(Shape shape) {
    return (FloatNdArray) super.withShape(shape);
  }

  @Override
  public final FloatNdArray copyTo(NdArray<Float> target) {
    return (FloatNdArray) super.copyTo(target);
  }

  @Override
  public final FloatNdArray copyTo(DataBuffer<Float> target) {
    return (FloatNdArray) super.copyTo(target);
  }

  @Override
  public final FloatNdArray copyFrom(DataBuffer<Float> source) {
    return (FloatNdArray) super.copyFrom(source);
  }
}
