package org.opwright.types;

import org.opwright.internal.Dtype;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.ShortNdArray;
import org.opwright.types.family.TNumber;

/** A tensor of {@code qint16}. */
public final class TQint16 extends ShortNdArray implements TNumber {
  private TQint16(Shape shape) {
    super(Dtype.QINT16, shape);
  }

  /** Returns a tensor of zeros. */
  public static TQint16 tensorOf(Shape shape) {
    return new TQint16(shape);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TQint16 tensorOf(Shape shape, short[] values) {
    TQint16 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }
}
