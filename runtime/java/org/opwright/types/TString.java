package org.opwright.types;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.function.Consumer;
import org.opwright.Tensor;
import org.opwright.internal.DenseTensor;
import org.opwright.internal.Dtype;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TType;

/**
 * A tensor of {@code string}. Each element is a sequence of bytes, which the methods that take or
 * return {@code String} treat as UTF-8. Bulk copies are row-major.
 */
public final class TString extends DenseTensor implements TType {
  private TString(Shape shape) {
    super(Dtype.STRING, shape);
  }

  /** Returns a tensor of empty strings. */
  public static TString tensorOf(Shape shape) {
    return new TString(shape);
  }

  /** Returns a new tensor that a function has filled. */
  public static TString tensorOf(Shape shape, Consumer<TString> fill) {
    return Tensor.of(TString.class, shape, fill);
  }

  /** Returns a tensor of these values, in row-major order. */
  public static TString tensorOf(Shape shape, String[] values) {
    TString tensor = tensorOf(shape);
    tensor.copyFrom(values);
    return tensor;
  }

  /** Returns a tensor with copies of these sequences of bytes, in row-major order. */
  public static TString tensorOfBytes(Shape shape, byte[][] values) {
    TString tensor = tensorOf(shape);
    tensor.checkValueCount(values.length);
    Arrays.setAll(tensor.forWriting().strings(), i -> values[i].clone());
    return tensor;
  }

  /** Returns a tensor with the shape and values of another. */
  public static TString tensorOf(TString source) {
    return tensorOfBytes(source.shape(), source.forReading().strings());
  }

  /** Returns a tensor of rank 0. */
  public static TString scalarOf(String value) {
    return tensorOf(Shape.scalar(), new String[] {value});
  }

  /** Returns a tensor of rank 1. */
  public static TString vectorOf(String... values) {
    return tensorOf(Shape.of(values.length), values);
  }

  /** Returns one value. */
  public String getObject(long... coordinates) {
    return valueAt(position(coordinates));
  }

  /** Returns a copy of one value's bytes. */
  public byte[] getBytes(long... coordinates) {
    return forReading().strings()[(int) position(coordinates)].clone();
  }

  /** Sets one value, and returns this tensor. */
  public TString setObject(String value, long... coordinates) {
    return setBytes(value.getBytes(UTF_8), coordinates);
  }

  /** Sets one value to a copy of these bytes, and returns this tensor. */
  public TString setBytes(byte[] value, long... coordinates) {
    forWriting().strings()[(int) position(coordinates)] = value.clone();
    return this;
  }

  /** Sets every value from an array of exactly as many. */
  public void copyFrom(String[] source) {
    checkValueCount(source.length);
    Arrays.setAll(forWriting().strings(), i -> source[i].getBytes(UTF_8));
  }

  /** Returns every value in a new array. */
  @Override
  public String[] toArray() {
    return Arrays.stream(forReading().strings())
        .map(bytes -> new String(bytes, UTF_8))
        .toArray(String[]::new);
  }

  @Override
  protected void copyFromArray(Object source) {
    copyFrom((String[]) source);
  }

  @Override
  protected String valueAt(long position) {
    return new String(forReading().strings()[(int) position], UTF_8);
  }
}
