package org.opwright.types;

import org.opwright.internal.Dtype;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.ShortNdArray;
import org.opwright.types.family.TIntegral;

/** A tensor of {@code uint16}. Each {@code short} holds the bits of an unsigned value. */
public final class TUint16 extends ShortNdArray implements TIntegral {
  private TUint16(Shape shape) {
    super(Dtype.UINT16, shape);
  }

  /** Returns a tensor of zeros. */
  public static TUint16 tensorOf(Shape shape) {
    return new TUint16(shape);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TUint16 tensorOf(Shape shape, short[] values) {
    TUint16 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }
}
