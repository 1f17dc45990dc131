package org.opwright.types;

import java.nio.FloatBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.Dtype;
import org.opwright.internal.HalfNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TFloating;

/** A tensor of {@code float16}, read and written as {@code float}. */
public final class TFloat16 extends HalfNdArray implements TFloating {
  private TFloat16(Shape shape) {
    super(Dtype.FLOAT16, shape);
  }

  /** Returns a tensor of zeros. */
  public static TFloat16 tensorOf(Shape shape) {
    return new TFloat16(shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TFloat16 tensorOf(Shape shape, Consumer<TFloat16> fill) {
    return Tensor.of(TFloat16.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TFloat16 tensorOf(Shape shape, float[] values) {
    TFloat16 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TFloat16 tensorOf(Shape shape, FloatBuffer values) {
    TFloat16 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }

  /** Returns a tensor of rank 0. */
  public static TFloat16 scalarOf(float value) {
    return tensorOf(Shape.scalar(), new float[] {value});
  }

  /** Returns a tensor of rank 1. */
  public static TFloat16 vectorOf(float... values) {
    return tensorOf(Shape.of(values.length), values);
  }
}
