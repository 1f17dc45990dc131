// Generated from runtime/java-templates. Do not edit.
package org.opwright.types;

import java.nio.IntBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.TensorValues;
import org.opwright.ndarray.IntNdArray;
import org.opwright.ndarray.NdArray;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.buffer.IntDataBuffer;
import org.opwright.types.family.TNumber;

/** A tensor of {@code qint32}. */
public final class TQint32 extends IntNdArray implements TNumber, DenseTensor {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  public TQint32(TensorValues values) {
    super(values, values.valueShape());
  }

  /** Returns a tensor of zeros. */
  public static TQint32 tensorOf(Shape shape) {
    return Tensor.of(TQint32.class, shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TQint32 tensorOf(Shape shape, Consumer<TQint32> fill) {
    return Tensor.of(TQint32.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TQint32 tensorOf(Shape shape, int[] values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TQint32 tensorOf(Shape shape, IntBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of a buffer's first values, in row-major order. */
  public static TQint32 tensorOf(Shape shape, IntDataBuffer values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor with the shape and values of an array. */
  public static TQint32 tensorOf(NdArray<Integer> source) {
    return tensorOf(source.shape(), source::copyTo);
  }

  /** Returns a tensor of rank 0. */
  public static TQint32 scalarOf(int value) {
    return tensorOf(Shape.scalar()).setInt(value);
  }

  /** Returns a tensor of rank 1. */
  public static TQint32 vectorOf(int... values) {
    return tensorOf(Shape.of(values.length), values);
  }

  @Override
  public TQint32 setInt(int value, long... coordinates) {
    super.setInt(value, coordinates);
    return this;
  }
}
