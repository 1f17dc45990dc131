package org.opwright.types;

import org.opwright.internal.Dtype;
import org.opwright.ndarray.ByteNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TIntegral;

/** A tensor of {@code int8}. */
public final class TInt8 extends ByteNdArray implements TIntegral {
  private TInt8(Shape shape) {
    super(Dtype.INT8, shape);
  }

  /** Returns a tensor of zeros. */
  public static TInt8 tensorOf(Shape shape) {
    return new TInt8(shape);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TInt8 tensorOf(Shape shape, byte[] values) {
    TInt8 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }
}
