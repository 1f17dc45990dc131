// Generated from runtime/java-templates. Do not edit.
package org.opwright.types;

import java.nio.ShortBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.TensorValues;
import org.opwright.ndarray.ShortNdArray;
import org.opwright.ndarray.NdArray;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.buffer.ShortDataBuffer;
import org.opwright.types.family.TIntegral;

/** A tensor of {@code uint16}. Each {@code short} holds the bits of an unsigned value. */
public final class TUint16 extends ShortNdArray implements TIntegral, DenseTensor {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  public TUint16(TensorValues values) {
    super(values, values.valueShape());
  }

  /** Returns a tensor of zeros. */
  public static TUint16 tensorOf(Shape shape) {
    return Tensor.of(TUint16.class, shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TUint16 tensorOf(Shape shape, Consumer<TUint16> fill) {
    return Tensor.of(TUint16.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TUint16 tensorOf(Shape shape, short[] values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TUint16 tensorOf(Shape shape, ShortBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of a buffer's first values, in row-major order. */
  public static TUint16 tensorOf(Shape shape, ShortDataBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor with the shape and values of an array. */
  public static TUint16 tensorOf(NdArray<Short> source) {
    return tensorOf(source.shape(), source::copyTo);
  }

  /** Returns a tensor of rank 0. */
  public static TUint16 scalarOf(short value) {
    return tensorOf(Shape.scalar()).setShort(value);
  }

  /** Returns a tensor of rank 1. */
  public static TUint16 vectorOf(short... values) {
    return tensorOf(Shape.of(values.length), values);
  }

  @Override
  public TUint16 setShort(short value, long... coordinates) {
    super.setShort(value, coordinates);
    return this;
  }
}
