package org.opwright.types;

import org.opwright.internal.Dtype;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.ShortNdArray;
import org.opwright.types.family.TIntegral;

/** A tensor of {@code int16}. */
public final class TInt16 extends ShortNdArray implements TIntegral {
  private TInt16(Shape shape) {
    super(Dtype.INT16, shape);
  }

  /** Returns a tensor of zeros. */
  public static TInt16 tensorOf(Shape shape) {
    return new TInt16(shape);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TInt16 tensorOf(Shape shape, short[] values) {
    TInt16 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }
}
