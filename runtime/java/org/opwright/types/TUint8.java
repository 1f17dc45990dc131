// Generated from runtime/java-templates. Do not edit.
package org.opwright.types;

import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.TensorValues;
import org.opwright.ndarray.ByteNdArray;
import org.opwright.ndarray.NdArray;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.buffer.ByteDataBuffer;
import org.opwright.types.family.TIntegral;

/** A tensor of {@code uint8}. Each {@code byte} holds the bits of an unsigned value. */
public final class TUint8 extends ByteNdArray implements TIntegral, DenseTensor {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  public TUint8(TensorValues values) {
    super(values, values.valueShape());
  }

  /** Returns a tensor of zeros. */
  public static TUint8 tensorOf(Shape shape) {
    return Tensor.of(TUint8.class, shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TUint8 tensorOf(Shape shape, Consumer<TUint8> fill) {
    return Tensor.of(TUint8.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TUint8 tensorOf(Shape shape, byte[] values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TUint8 tensorOf(Shape shape, ByteBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of a buffer's first values, in row-major order. */
  public static TUint8 tensorOf(Shape shape, ByteDataBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor with the shape and values of an array. */
  public static TUint8 tensorOf(NdArray<Byte> source) {
    return tensorOf(source.shape(), source::copyTo);
  }

  /** Returns a tensor of rank 0. */
  public static TUint8 scalarOf(byte value) {
    return tensorOf(Shape.scalar()).setByte(value);
  }

  /** Returns a tensor of rank 1. */
  public static TUint8 vectorOf(byte... values) {
    return tensorOf(Shape.of(values.length), values);
  }

  @Override
  public TUint8 setByte(byte value, long... coordinates) {
    super.setByte(value, coordinates);
    return this;
  }
}
