package org.opwright.types;

import org.opwright.internal.Dtype;
import org.opwright.ndarray.FloatNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TType;

/**
 * A tensor of {@code complex64}. Each element is two values, and so takes one more coordinate: 0
 * for the real part and 1 for the imaginary one.
 */
public final class TComplex64 extends FloatNdArray implements TType {
  private TComplex64(Shape shape) {
    super(Dtype.COMPLEX64, shape);
  }

  /** Returns a tensor of zeros. */
  public static TComplex64 tensorOf(Shape shape) {
    return new TComplex64(shape);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TComplex64 tensorOf(Shape shape, float[] values) {
    TComplex64 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }
}
