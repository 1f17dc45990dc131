// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray;

import java.nio.ByteBuffer;
import org.opwright.internal.Values;
import org.opwright.ndarray.buffer.DataBuffer;
import org.opwright.ndarray.buffer.DataBuffers;
import org.opwright.ndarray.index.Index;

/** An array whose values Java sees as {@code byte}. */
public class ByteNdArray extends NdArray<Byte> {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  protected ByteNdArray(Values values, Shape shape) {
    super(values, shape);
  }

  @Override
  final ByteNdArray view(Values shared, Shape shape) {
    return new ByteNdArray(shared, shape);
  }

  /** Returns one value. */
  public final byte getByte(long... coordinates) {
    return (Byte) values.get(position(coordinates));
  }

  /** Sets one value, and returns this array. */
  public ByteNdArray setByte(byte value, long... coordinates) {
    values.set(position(coordinates), value);
    return this;
  }

  /** Sets every value from a Java array of exactly as many. */
  public final void copyFrom(byte[] source) {
    writeAll(source, source.length);
  }

  /** Copies every value to the start of a Java array. */
  public final void copyTo(byte[] target) {
    readAll(target, target.length);
  }

  /** Sets every value from what remains in a buffer, which must be exactly as many. */
  public final void copyFrom(ByteBuffer source) {
    checkValueCount(source.remaining());
    if (source.hasArray()) {
      values.write(0, source.array(), source.arrayOffset() + source.position(), source.remaining());
    } else {
      copyFrom(DataBuffers.of(source));
    }
    source.position(source.limit());
  }

  /** Puts every value into a buffer. */
  public final void copyTo(ByteBuffer target) {
    checkRoom(target.remaining());
    if (target.hasArray()) {
      values.read(0, target.array(), target.arrayOffset() + target.position(), (int) values.size());
    } else {
      copyTo(DataBuffers.of(target));
    }
    target.position(target.position() + (int) values.size());
  }

  /** Returns every value in a new Java array. */
  public final byte[] toArray() {
    return (byte[]) values.toArray();
  }

  @Override
  public final NdArraySequence<ByteNdArray> elements(int dimension) {
    return new NdArraySequence<>(leadingShape(dimension), this::get);
  }

  @Override
  public final NdArraySequence<ByteNdArray> scalars() {
    return new NdArraySequence<>(valueShape, this::get);
  }

  @Override
  public final ByteNdArray get(long... coordinates) {
    return (ByteNdArray) super.get(coordinates);
  }

  @Override
  public final ByteNdArray set(NdArray<Byte> source, long... coordinates) {
    return (ByteNdArray) super.set(source, coordinates);
  }

  @Override
  public final ByteNdArray setObject(Byte value, long... coordinates) {
    return (ByteNdArray) super.setObject(value, coordinates);
  }

  @Override
  public final ByteNdArray slice(Index... indices) {
    return (ByteNdArray) super.slice(indices);
  }

  @Override
  public final ByteNdArray withShape(Shape shape) {
    return (ByteNdArray) super.withShape(shape);
  }

  @Override
  public final ByteNdArray copyTo(NdArray<Byte> target) {
    return (ByteNdArray) super.copyTo(target);
  }

  @Override
  public final ByteNdArray copyTo(DataBuffer<Byte> target) {
    return (ByteNdArray) super.copyTo(target);
  }

  @Override
  public final ByteNdArray copyFrom(DataBuffer<Byte> source) {
    return (ByteNdArray) super.copyFrom(source);
  }
}
