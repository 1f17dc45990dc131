// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray;

import java.nio.ByteBuffer;
import org.opwright.internal.Values;
import org.opwright.ndarray.buffer.DataBuffer;
import org.opwright.ndarray.index.Index;

/** An array whose values Java sees as {@code boolean}. */
public class BooleanNdArray extends NdArray<Boolean> {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  protected BooleanNdArray(Values values, Shape shape) {
    super(values, shape);
  }

  @Override
  final BooleanNdArray view(Values shared, Shape shape) {
    return new BooleanNdArray(shared, shape);
  }

  /** Returns one value. */
  public final boolean getBoolean(long... coordinates) {
    return (Boolean) values.get(position(coordinates));
  }

  /** Sets one value, and returns this array. */
  public BooleanNdArray setBoolean(boolean value, long... coordinates) {
    values.set(position(coordinates), value);
    return this;
  }

  /** Sets every value from a Java array of exactly as many. */
  public final void copyFrom(boolean[] source) {
    writeAll(source, source.length);
  }

  /** Copies every value to the start of a Java array. */
  public final void copyTo(boolean[] target) {
    readAll(target, target.length);
  }

  /** Sets every value from what remains in a buffer. Any byte but 0 is true. */
  public final void copyFrom(ByteBuffer source) {
    checkValueCount(source.remaining());
    for (long i = 0; source.hasRemaining(); i++) {
      values.set(i, source.get() != 0);
    }
  }

  /** Puts every value into a buffer, as 0 or 1. */
  public final void copyTo(ByteBuffer target) {
    checkRoom(target.remaining());
    for (boolean value : toArray()) {
      target.put((byte) (value ? 1 : 0));
    }
  }

  /** Returns every value in a new Java array. */
  public final boolean[] toArray() {
    return (boolean[]) values.toArray();
  }

  @Override
  public final NdArraySequence<BooleanNdArray> elements(int dimension) {
    return new NdArraySequence<>(leadingShape(dimension), this::get);
  }

  @Override
  public final NdArraySequence<BooleanNdArray> scalars() {
    return new NdArraySequence<>(valueShape, this::get);
  }

  @Override
  public final BooleanNdArray get(long... coordinates) {
    return (BooleanNdArray) super.get(coordinates);
  }

  @Override
  public final BooleanNdArray set(NdArray<Boolean> source, long... coordinates) {
    return (BooleanNdArray) super.set(source, coordinates);
  }

  @Override
  public final BooleanNdArray setObject(Boolean value, long... coordinates) {
    return (BooleanNdArray) super.setObject(value, coordinates);
  }

  @Override
  public final BooleanNdArray slice(Index... indices) {
    return (BooleanNdArray) super.slice(indices);
  }

  @Override
  public final BooleanNdArray withShape(Shape shape) {
    return (BooleanNdArray) super.withShape(shape);
  }

  @Override
  public final BooleanNdArray copyTo(NdArray<Boolean> target) {
    return (BooleanNdArray) super.copyTo(target);
  }

  @Override
  public final BooleanNdArray copyTo(DataBuffer<Boolean> target) {
    return (BooleanNdArray) super.copyTo(target);
  }

  @Override
  public final BooleanNdArray copyFrom(DataBuffer<Boolean> source) {
    return (BooleanNdArray) super.copyFrom(source);
  }
}
