package org.opwright.types;

import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.Dtype;
import org.opwright.ndarray.BooleanNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TType;

/** A tensor of {@code bool}. */
public final class TBool extends BooleanNdArray implements TType {
  private TBool(Shape shape) {
    super(Dtype.BOOL, shape);
  }

  /** Returns a tensor that is all false. */
  public static TBool tensorOf(Shape shape) {
    return new TBool(shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TBool tensorOf(Shape shape, Consumer<TBool> fill) {
    return Tensor.of(TBool.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TBool tensorOf(Shape shape, boolean[] values) {
    TBool tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TBool tensorOf(Shape shape, ByteBuffer values) {
    TBool tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }

  /** Returns a tensor with the shape and values of another. */
  public static TBool tensorOf(BooleanNdArray source) {
    return tensorOf(source.shape(), source.toArray());
  }

  /** Returns a tensor of rank 0. */
  public static TBool scalarOf(boolean value) {
    return tensorOf(Shape.scalar(), new boolean[] {value});
  }

  /** Returns a tensor of rank 1. */
  public static TBool vectorOf(boolean... values) {
    return tensorOf(Shape.of(values.length), values);
  }
}
