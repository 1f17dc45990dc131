// Generated from runtime/java-templates. Do not edit.
package org.opwright.types;

import java.nio.FloatBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.TensorValues;
import org.opwright.ndarray.FloatNdArray;
import org.opwright.ndarray.NdArray;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.buffer.FloatDataBuffer;
import org.opwright.types.family.TFloating;

/** A tensor of {@code bfloat16}, read and written as {@code float}. */
public final class TBfloat16 extends FloatNdArray implements TFloating, DenseTensor {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  public TBfloat16(TensorValues values) {
    super(values, values.valueShape());
  }

  /** Returns a tensor of zeros. */
  public static TBfloat16 tensorOf(Shape shape) {
    return Tensor.of(TBfloat16.class, shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TBfloat16 tensorOf(Shape shape, Consumer<TBfloat16> fill) {
    return Tensor.of(TBfloat16.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TBfloat16 tensorOf(Shape shape, float[] values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TBfloat16 tensorOf(Shape shape, FloatBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of a buffer's first values, in row-major order. */
  public static TBfloat16 tensorOf(Shape shape, FloatDataBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor with the shape and values of an array. */
  public static TBfloat16 tensorOf(NdArray<Float> source) {
    return tensorOf(source.shape(), source::copyTo);
  }

  /** Returns a tensor of rank 0. */
  public static TBfloat16 scalarOf(float value) {
    return tensorOf(Shape.scalar()).setFloat(value);
  }

  /** Returns a tensor of rank 1. */
  public static TBfloat16 vectorOf(float... values) {
    return tensorOf(Shape.of(values.length), values);
  }

  @Override
  public TBfloat16 setFloat(float value, long... coordinates) {
    super.setFloat(value, coordinates);
    return this;
  }
}
