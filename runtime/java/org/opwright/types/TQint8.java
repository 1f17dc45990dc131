package org.opwright.types;

import org.opwright.internal.Dtype;
import org.opwright.ndarray.ByteNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TNumber;

/** A tensor of {@code qint8}. */
public final class TQint8 extends ByteNdArray implements TNumber {
  private TQint8(Shape shape) {
    super(Dtype.QINT8, shape);
  }

  /** Returns a tensor of zeros. */
  public static TQint8 tensorOf(Shape shape) {
    return new TQint8(shape);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TQint8 tensorOf(Shape shape, byte[] values) {
    TQint8 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }
}
