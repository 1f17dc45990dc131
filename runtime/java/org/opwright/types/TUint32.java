package org.opwright.types;

import org.opwright.internal.Dtype;
import org.opwright.ndarray.IntNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TIntegral;

/** A tensor of {@code uint32}. Each {@code int} holds the bits of an unsigned value. */
public final class TUint32 extends IntNdArray implements TIntegral {
  private TUint32(Shape shape) {
    super(Dtype.UINT32, shape);
  }

  /** Returns a tensor of zeros. */
  public static TUint32 tensorOf(Shape shape) {
    return new TUint32(shape);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TUint32 tensorOf(Shape shape, int[] values) {
    TUint32 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }
}
