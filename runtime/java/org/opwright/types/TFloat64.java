// Generated from runtime/java-templates. Do not edit.
package org.opwright.types;

import java.nio.DoubleBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.TensorValues;
import org.opwright.ndarray.DoubleNdArray;
import org.opwright.ndarray.NdArray;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.buffer.DoubleDataBuffer;
import org.opwright.types.family.TFloating;

/** A tensor of {@code float64}. */
public final class TFloat64 extends DoubleNdArray implements TFloating, DenseTensor {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  public TFloat64(TensorValues values) {
    super(values, values.valueShape());
  }

  /** Returns a tensor of zeros. */
  public static TFloat64 tensorOf(Shape shape) {
    return Tensor.of(TFloat64.class, shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TFloat64 tensorOf(Shape shape, Consumer<TFloat64> fill) {
    return Tensor.of(TFloat64.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TFloat64 tensorOf(Shape shape, double[] values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TFloat64 tensorOf(Shape shape, DoubleBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of a buffer's first values, in row-major order. */
  public static TFloat64 tensorOf(Shape shape, DoubleDataBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor with the shape and values of an array. */
  public static TFloat64 tensorOf(NdArray<Double> source) {
    return tensorOf(source.shape(), source::copyTo);
  }

  /** Returns a tensor of rank 0. */
  public static TFloat64 scalarOf(double value) {
    return tensorOf(Shape.scalar()).setDouble(value);
  }

  /** Returns a tensor of rank 1. */
  public static TFloat64 vectorOf(double... values) {
    return tensorOf(Shape.of(values.length), values);
  }

  @Override
  public TFloat64 setDouble(double value, long... coordinates) {
    super.setDouble(value, coordinates);
    return this;
  }
}
