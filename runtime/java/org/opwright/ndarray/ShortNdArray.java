// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray;

import java.nio.ShortBuffer;
import org.opwright.internal.Values;
import org.opwright.ndarray.buffer.DataBuffer;
import org.opwright.ndarray.buffer.DataBuffers;
import org.opwright.ndarray.index.Index;

/** An array whose values Java sees as {@code short}. */
public class ShortNdArray extends NdArray<Short> {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  protected ShortNdArray(Values values, Shape shape) {
    super(values, shape);
  }

  @Override
  final ShortNdArray view(Values shared, Shape shape) {
    return new ShortNdArray(shared, shape);
  }

  /** Returns one value. */
  public final short getShort(long... coordinates) {
    return (Short) values.get(position(coordinates));
  }

  /** Sets one value, and returns this array. */
  public ShortNdArray setShort(short value, long... coordinates) {
    values.set(position(coordinates), value);
    return this;
  }

  /** Sets every value from a Java array of exactly as many. */
  public final void copyFrom(short[] source) {
    writeAll(source, source.length);
  }

  /** Copies every value to the start of a Java array. */
  public final void copyTo(short[] target) {
    readAll(target, target.length);
  }

  /** Sets every value from what remains in a buffer, which must be exactly as many. */
  public final void copyFrom(ShortBuffer source) {
    checkValueCount(source.remaining());
    if (source.hasArray()) {
      values.write(0, source.array(), source.arrayOffset() + source.position(), source.remaining());
    } else {
      copyFrom(DataBuffers.of(source));
    }
    source.position(source.limit());
  }

  /** Puts every value into a buffer. */
  public final void copyTo(ShortBuffer target) {
    checkRoom(target.remaining());
    if (target.hasArray()) {
      values.read(0, target.array(), target.arrayOffset() + target.position(), (int) values.size());
    } else {
      copyTo(DataBuffers.of(target));
    }
    target.position(target.position() + (int) values.size());
  }

  /** Returns every value in a new Java array. */
  public final short[] toArray() {
    return (short[]) values.toArray();
  }

  @Override
  public final NdArraySequence<ShortNdArray> elements(int dimension) {
    return new NdArraySequence<>(leadingShape(dimension), this::get);
  }

  @Override
  public final NdArraySequence<ShortNdArray> scalars() {
    return new NdArraySequence<>(valueShape, this::get);
  }

  @Override
  public final ShortNdArray get(long... coordinates) {
    return (ShortNdArray) super.get(coordinates);
  }

  @Override
  public final ShortNdArray set(NdArray<Short> source, long... coordinates) {
    return (ShortNdArray) super.set(source, coordinates);
  }

  @Override
  public final ShortNdArray setObject(Short value, long... coordinates) {
    return (ShortNdArray) super.setObject(value, coordinates);
  }

  @Override
  public final ShortNdArray slice(Index... indices) {
    return (ShortNdArray) super.slice(indices);
  }

  @Override
  public final ShortNdArray withShape(Shape shape) {
    return (ShortNdArray) super.withShape(shape);
  }

  @Override
  public final ShortNdArray copyTo(NdArray<Short> target) {
    return (ShortNdArray) super.copyTo(target);
  }

  @Override
  public final ShortNdArray copyTo(DataBuffer<Short> target) {
    return (ShortNdArray) super.copyTo(target);
  }

  @Override
  public final ShortNdArray copyFrom(DataBuffer<Short> source) {
    return (ShortNdArray) super.copyFrom(source);
  }
}
