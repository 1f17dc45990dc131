package org.opwright.types;

import org.opwright.internal.Dtype;
import org.opwright.ndarray.DoubleNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TType;

/**
 * A tensor of {@code complex128}. Each element is two values, and so takes one more coordinate: 0
 * for the real part and 1 for the imaginary one.
 */
public final class TComplex128 extends DoubleNdArray implements TType {
  private TComplex128(Shape shape) {
    super(Dtype.COMPLEX128, shape);
  }

  /** Returns a tensor of zeros. */
  public static TComplex128 tensorOf(Shape shape) {
    return new TComplex128(shape);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TComplex128 tensorOf(Shape shape, double[] values) {
    TComplex128 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }
}
