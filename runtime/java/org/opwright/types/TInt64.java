package org.opwright.types;

import java.nio.LongBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.Dtype;
import org.opwright.ndarray.LongNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TIntegral;

/** A tensor of {@code int64}. */
public final class TInt64 extends LongNdArray implements TIntegral {
  private TInt64(Shape shape) {
    super(Dtype.INT64, shape);
  }

  /** Returns a tensor of zeros. */
  public static TInt64 tensorOf(Shape shape) {
    return new TInt64(shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TInt64 tensorOf(Shape shape, Consumer<TInt64> fill) {
    return Tensor.of(TInt64.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TInt64 tensorOf(Shape shape, long[] values) {
    TInt64 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TInt64 tensorOf(Shape shape, LongBuffer values) {
    TInt64 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }

  /** Returns a tensor with the shape and values of another. */
  public static TInt64 tensorOf(LongNdArray source) {
    return tensorOf(source.shape(), source.toArray());
  }

  /** Returns a tensor of rank 0. */
  public static TInt64 scalarOf(long value) {
    return tensorOf(Shape.scalar(), new long[] {value});
  }

  /** Returns a tensor of rank 1. */
  public static TInt64 vectorOf(long... values) {
    return tensorOf(Shape.of(values.length), values);
  }
}
