// Generated from runtime/java-templates. Do not edit.
package org.opwright.types;

import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.TensorValues;
import org.opwright.ndarray.BooleanNdArray;
import org.opwright.ndarray.NdArray;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.buffer.BooleanDataBuffer;
import org.opwright.types.family.TType;

/** A tensor of {@code bool}. */
public final class TBool extends BooleanNdArray implements TType, DenseTensor {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  public TBool(TensorValues values) {
    super(values, values.valueShape());
  }

  /** Returns a tensor that is all false. */
  public static TBool tensorOf(Shape shape) {
    return Tensor.of(TBool.class, shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TBool tensorOf(Shape shape, Consumer<TBool> fill) {
    return Tensor.of(TBool.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TBool tensorOf(Shape shape, boolean[] values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TBool tensorOf(Shape shape, ByteBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of a buffer's first values, in row-major order. */
  public static TBool tensorOf(Shape shape, BooleanDataBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor with the shape and values of an array. */
  public static TBool tensorOf(NdArray<Boolean> source) {
    return tensorOf(source.shape(), source::copyTo);
  }

  /** Returns a tensor of rank 0. */
  public static TBool scalarOf(boolean value) {
    return tensorOf(Shape.scalar()).setBoolean(value);
  }

  /** Returns a tensor of rank 1. */
  public static TBool vectorOf(boolean... values) {
    return tensorOf(Shape.of(values.length), values);
  }

  @Override
  public TBool setBoolean(boolean value, long... coordinates) {
    super.setBoolean(value, coordinates);
    return this;
  }
}
