package org.opwright.types;

import org.opwright.internal.Dtype;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.ShortNdArray;
import org.opwright.types.family.TNumber;

/** A tensor of {@code quint16}. Each {@code short} holds the bits of an unsigned value. */
public final class TQuint16 extends ShortNdArray implements TNumber {
  private TQuint16(Shape shape) {
    super(Dtype.QUINT16, shape);
  }

  /** Returns a tensor of zeros. */
  public static TQuint16 tensorOf(Shape shape) {
    return new TQuint16(shape);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TQuint16 tensorOf(Shape shape, short[] values) {
    TQuint16 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }
}
