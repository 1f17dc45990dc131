package org.opwright.types;

import org.opwright.internal.Dtype;
import org.opwright.ndarray.ByteNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TNumber;

/** A tensor of {@code quint8}. Each {@code byte} holds the bits of an unsigned value. */
public final class TQuint8 extends ByteNdArray implements TNumber {
  private TQuint8(Shape shape) {
    super(Dtype.QUINT8, shape);
  }

  /** Returns a tensor of zeros. */
  public static TQuint8 tensorOf(Shape shape) {
    return new TQuint8(shape);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TQuint8 tensorOf(Shape shape, byte[] values) {
    TQuint8 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }
}
