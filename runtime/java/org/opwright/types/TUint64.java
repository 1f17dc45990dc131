// Generated from runtime/java-templates. Do not edit.
package org.opwright.types;

import java.nio.LongBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.TensorValues;
import org.opwright.ndarray.LongNdArray;
import org.opwright.ndarray.NdArray;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.buffer.LongDataBuffer;
import org.opwright.types.family.TIntegral;

/** A tensor of {@code uint64}. Each {@code long} holds the bits of an unsigned value. */
public final class TUint64 extends LongNdArray implements TIntegral, DenseTensor {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  public TUint64(TensorValues values) {
    super(values, values.valueShape());
  }

  /** Returns a tensor of zeros. */
  public static TUint64 tensorOf(Shape shape) {
    return Tensor.of(TUint64.class, shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TUint64 tensorOf(Shape shape, Consumer<TUint64> fill) {
    return Tensor.of(TUint64.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TUint64 tensorOf(Shape shape, long[] values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TUint64 tensorOf(Shape shape, LongBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of a buffer's first values, in row-major order. */
  public static TUint64 tensorOf(Shape shape, LongDataBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor with the shape and values of an array. */
  public static TUint64 tensorOf(NdArray<Long> source) {
    return tensorOf(source.shape(), source::copyTo);
  }

  /** Returns a tensor of rank 0. */
  public static TUint64 scalarOf(long value) {
    return tensorOf(Shape.scalar()).setLong(value);
  }

  /** Returns a tensor of rank 1. */
  public static TUint64 vectorOf(long... values) {
    return tensorOf(Shape.of(values.length), values);
  }

  @Override
  public TUint64 setLong(long value, long... coordinates) {
    super.setLong(value, coordinates);
    return this;
  }
}
