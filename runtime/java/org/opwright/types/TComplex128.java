// Generated from runtime/java-templates. Do not edit.
package org.opwright.types;

import java.nio.DoubleBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.TensorValues;
import org.opwright.ndarray.DoubleNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.buffer.DoubleDataBuffer;
import org.opwright.types.family.TType;

/**
 * A tensor of {@code complex128}. Each element is two values, and so takes one more coordinate: 0
 * for the real part and 1 for the imaginary one. Its views have that dimension too.
 */
public final class TComplex128 extends DoubleNdArray implements TType, DenseTensor {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  public TComplex128(TensorValues values) {
    super(values, values.valueShape());
  }

  /** Returns a tensor of zeros. */
  public static TComplex128 tensorOf(Shape shape) {
    return Tensor.of(TComplex128.class, shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TComplex128 tensorOf(Shape shape, Consumer<TComplex128> fill) {
    return Tensor.of(TComplex128.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TComplex128 tensorOf(Shape shape, double[] values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TComplex128 tensorOf(Shape shape, DoubleBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of a buffer's first values, in row-major order. */
  public static TComplex128 tensorOf(Shape shape, DoubleDataBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  @Override
  public TComplex128 setDouble(double value, long... coordinates) {
    super.setDouble(value, coordinates);
    return this;
  }
}
