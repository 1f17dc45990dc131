package org.opwright.types;

import java.nio.DoubleBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.Dtype;
import org.opwright.ndarray.DoubleNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TFloating;

/** A tensor of {@code float64}. */
public final class TFloat64 extends DoubleNdArray implements TFloating {
  private TFloat64(Shape shape) {
    super(Dtype.FLOAT64, shape);
  }

  /** Returns a tensor of zeros. */
  public static TFloat64 tensorOf(Shape shape) {
    return new TFloat64(shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TFloat64 tensorOf(Shape shape, Consumer<TFloat64> fill) {
    return Tensor.of(TFloat64.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TFloat64 tensorOf(Shape shape, double[] values) {
    TFloat64 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TFloat64 tensorOf(Shape shape, DoubleBuffer values) {
    TFloat64 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }

  /** Returns a tensor with the shape and values of another. */
  public static TFloat64 tensorOf(DoubleNdArray source) {
    return tensorOf(source.shape(), source.toArray());
  }

  /** Returns a tensor of rank 0. */
  public static TFloat64 scalarOf(double value) {
    return tensorOf(Shape.scalar(), new double[] {value});
  }

  /** Returns a tensor of rank 1. */
  public static TFloat64 vectorOf(double... values) {
    return tensorOf(Shape.of(values.length), values);
  }
}
