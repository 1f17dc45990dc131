package org.opwright.types;

import java.nio.FloatBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.Dtype;
import org.opwright.ndarray.FloatNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TFloating;

/** A tensor of {@code float32}. */
public final class TFloat32 extends FloatNdArray implements TFloating {
  private TFloat32(Shape shape) {
    super(Dtype.FLOAT32, shape);
  }

  /** Returns a tensor of zeros. */
  public static TFloat32 tensorOf(Shape shape) {
    return new TFloat32(shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TFloat32 tensorOf(Shape shape, Consumer<TFloat32> fill) {
    return Tensor.of(TFloat32.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TFloat32 tensorOf(Shape shape, float[] values) {
    TFloat32 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TFloat32 tensorOf(Shape shape, FloatBuffer values) {
    TFloat32 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }

  /** Returns a tensor with the shape and values of another. */
  public static TFloat32 tensorOf(FloatNdArray source) {
    return tensorOf(source.shape(), source.toArray());
  }

  /** Returns a tensor of rank 0. */
  public static TFloat32 scalarOf(float value) {
    return tensorOf(Shape.scalar(), new float[] {value});
  }

  /** Returns a tensor of rank 1. */
  public static TFloat32 vectorOf(float... values) {
    return tensorOf(Shape.of(values.length), values);
  }
}
