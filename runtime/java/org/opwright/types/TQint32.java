package org.opwright.types;

import org.opwright.internal.Dtype;
import org.opwright.ndarray.IntNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TNumber;

/** A tensor of {@code qint32}. */
public final class TQint32 extends IntNdArray implements TNumber {
  private TQint32(Shape shape) {
    super(Dtype.QINT32, shape);
  }

  /** Returns a tensor of zeros. */
  public static TQint32 tensorOf(Shape shape) {
    return new TQint32(shape);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TQint32 tensorOf(Shape shape, int[] values) {
    TQint32 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }
}
