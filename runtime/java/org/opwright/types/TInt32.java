// Generated from runtime/java-templates. Do not edit.
package org.opwright.types;

import java.nio.IntBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.TensorValues;
import org.opwright.ndarray.IntNdArray;
import org.opwright.ndarray.NdArray;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.buffer.IntDataBuffer;
import org.opwright.types.family.TIntegral;

/** A tensor of {@code int32}. */
public final class TInt32 extends IntNdArray implements TIntegral, DenseTensor {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  public TInt32(TensorValues values) {
    super(values, values.valueShape());
  }

  /** Returns a tensor of zeros. */
  public static TInt32 tensorOf(Shape shape) {
    return Tensor.of(TInt32.class, shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TInt32 tensorOf(Shape shape, Consumer<TInt32> fill) {
    return Tensor.of(TInt32.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TInt32 tensorOf(Shape shape, int[] values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TInt32 tensorOf(Shape shape, IntBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of a buffer's first values, in row-major order. */
  public static TInt32 tensorOf(Shape shape, IntDataBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor with the shape and values of an array. */
  public static TInt32 tensorOf(NdArray<Integer> source) {
    return tensorOf(source.shape(), source::copyTo);
  }

  /** Returns a tensor of rank 0. */
  public static TInt32 scalarOf(int value) {
    return tensorOf(Shape.scalar()).setInt(value);
  }

  /** Returns a tensor of rank 1. */
  public static TInt32 vectorOf(int... values) {
    return tensorOf(Shape.of(values.length), values);
  }

  @Override
  public TInt32 setInt(int value, long... coordinates) {
    super.setInt(value, coordinates);
    return this;
  }
}
