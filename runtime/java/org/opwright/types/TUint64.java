package org.opwright.types;

import org.opwright.internal.Dtype;
import org.opwright.ndarray.LongNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TIntegral;

/** A tensor of {@code uint64}. Each {@code long} holds the bits of an unsigned value. */
public final class TUint64 extends LongNdArray implements TIntegral {
  private TUint64(Shape shape) {
    super(Dtype.UINT64, shape);
  }

  /** Returns a tensor of zeros. */
  public static TUint64 tensorOf(Shape shape) {
    return new TUint64(shape);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TUint64 tensorOf(Shape shape, long[] values) {
    TUint64 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }
}
