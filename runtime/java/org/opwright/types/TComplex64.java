// Generated from runtime/java-templates. Do not edit.
package org.opwright.types;

import java.nio.FloatBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.TensorValues;
import org.opwright.ndarray.FloatNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.buffer.FloatDataBuffer;
import org.opwright.types.family.TType;

/**
 * A tensor of {@code complex64}. Each element is two values, and so takes one more coordinate: 0
 * for the real part and 1 for the imaginary one. Its views have that dimension too.
 */
public final class TComplex64 extends FloatNdArray implements TType, DenseTensor {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  public TComplex64(TensorValues values) {
    super(values, values.valueShape());
  }

  /** Returns a tensor of zeros. */
  public static TComplex64 tensorOf(Shape shape) {
    return Tensor.of(TComplex64.class, shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TComplex64 tensorOf(Shape shape, Consumer<TComplex64> fill) {
    return Tensor.of(TComplex64.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TComplex64 tensorOf(Shape shape, float[] values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TComplex64 tensorOf(Shape shape, FloatBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of a buffer's first values, in row-major order. */
  public static TComplex64 tensorOf(Shape shape, FloatDataBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  @Override
  public TComplex64 setFloat(float value, long... coordinates) {
    super.setFloat(value, coordinates);
    return this;
  }
}
