package org.opwright.types;

import java.nio.IntBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.Dtype;
import org.opwright.ndarray.IntNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TIntegral;

/** A tensor of {@code int32}. */
public final class TInt32 extends IntNdArray implements TIntegral {
  private TInt32(Shape shape) {
    super(Dtype.INT32, shape);
  }

  /** Returns a tensor of zeros. */
  public static TInt32 tensorOf(Shape shape) {
    return new TInt32(shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TInt32 tensorOf(Shape shape, Consumer<TInt32> fill) {
    return Tensor.of(TInt32.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TInt32 tensorOf(Shape shape, int[] values) {
    TInt32 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TInt32 tensorOf(Shape shape, IntBuffer values) {
    TInt32 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }

  /** Returns a tensor with the shape and values of another. */
  public static TInt32 tensorOf(IntNdArray source) {
    return tensorOf(source.shape(), source.toArray());
  }

  /** Returns a tensor of rank 0. */
  public static TInt32 scalarOf(int value) {
    return tensorOf(Shape.scalar(), new int[] {value});
  }

  /** Returns a tensor of rank 1. */
  public static TInt32 vectorOf(int... values) {
    return tensorOf(Shape.of(values.length), values);
  }
}
