package org.opwright.types;

import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.TensorValues;
import org.opwright.ndarray.NdArray;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.buffer.DataBuffer;
import org.opwright.types.family.TType;

/**
 * A tensor of {@code string}. Each element is a sequence of bytes, which the methods that take or
 * return {@code String} treat as UTF-8.
 */
public final class TString extends NdArray<String> implements TType, DenseTensor {
  private final TensorValues strings;

  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  public TString(TensorValues values) {
    super(values, values.valueShape());
    strings = values;
  }

  /** Returns a tensor of empty strings. */
  public static TString tensorOf(Shape shape) {
    return Tensor.of(TString.class, shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TString tensorOf(Shape shape, Consumer<TString> fill) {
    return Tensor.of(TString.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TString tensorOf(Shape shape, String[] values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor of a buffer's first values, in row-major order. */
  public static TString tensorOf(Shape shape, DataBuffer<String> values) {
    return tensorOf(shape, tensor -> tensor.copyFrom(values));
  }

  /** Returns a tensor with copies of these sequences of bytes, in row-major order. */
  public static TString tensorOfBytes(Shape shape, byte[][] values) {
    TString tensor = tensorOf(shape);
    tensor.checkValueCount(values.length);
    for (int i = 0; i < values.length; i++) {
      tensor.strings.setBytes(i, values[i]);
    }
    return tensor;
  }

  /** Returns a tensor with the shape and values of an array. */
  public static TString tensorOf(NdArray<String> source) {
    return tensorOf(source.shape(), source::copyTo);
  }

  /** Returns a tensor of rank 0. */
  public static TString scalarOf(String value) {
    return tensorOf(Shape.scalar(), new String[] {value});
  }

  /** Returns a tensor of rank 1. */
  public static TString vectorOf(String... values) {
    return tensorOf(Shape.of(values.length), values);
  }

  /** Returns a copy of one value's bytes. */
  public byte[] getBytes(long... coordinates) {
    return strings.getBytes(position(coordinates));
  }

  @Override
  public TString setObject(String value, long... coordinates) {
    super.setObject(value, coordinates);
    return this;
  }

  /** Sets one value to a copy of these bytes, and returns this tensor. */
  public TString setBytes(byte[] value, long... coordinates) {
    strings.setBytes(position(coordinates), value);
    return this;
  }

  /** Sets every value from an array of exactly as many. */
  public void copyFrom(String[] source) {
    writeAll(source, source.length);
  }

  /** Returns every value in a new array. */
  public String[] toArray() {
    return (String[]) values.toArray();
  }
}
