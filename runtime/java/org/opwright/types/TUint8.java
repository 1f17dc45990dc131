package org.opwright.types;

import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.Dtype;
import org.opwright.ndarray.ByteNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TIntegral;

/** A tensor of {@code uint8}. Each {@code byte} holds the bits of an unsigned value. */
public final class TUint8 extends ByteNdArray implements TIntegral {
  private TUint8(Shape shape) {
    super(Dtype.UINT8, shape);
  }

  /** Returns a tensor of zeros. */
  public static TUint8 tensorOf(Shape shape) {
    return new TUint8(shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TUint8 tensorOf(Shape shape, Consumer<TUint8> fill) {
    return Tensor.of(TUint8.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TUint8 tensorOf(Shape shape, byte[] values) {
    TUint8 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }

  /** Returns a tensor of what remains in a buffer, in row-major order. */
  public static TUint8 tensorOf(Shape shape, ByteBuffer values) {
    TUint8 tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }

  /** Returns a tensor with the shape and values of another. */
  public static TUint8 tensorOf(ByteNdArray source) {
    return tensorOf(source.shape(), source.toArray());
  }

  /** Returns a tensor of rank 0. */
  public static TUint8 scalarOf(byte value) {
    return tensorOf(Shape.scalar(), new byte[] {value});
  }

  /** Returns a tensor of rank 1. */
  public static TUint8 vectorOf(byte... values) {
    return tensorOf(Shape.of(values.length), values);
  }
}
