package org.opwright.op;

import java.util.Objects;
import org.opwright.Operand;
import org.opwright.internal.NestedArrays;
import org.opwright.internal.Scalars;
import org.opwright.ndarray.Shape;
import org.opwright.op.core.Constant;
import org.opwright.op.core.Placeholder;
import org.opwright.types.TBool;
import org.opwright.types.TFloat32;
import org.opwright.types.TFloat64;
import org.opwright.types.TInt32;
import org.opwright.types.TInt64;
import org.opwright.types.TString;
import org.opwright.types.TUint8;
import org.opwright.types.family.TNumber;
import org.opwright.types.family.TType;

/**
 * What every project's {@code Ops} has besides its own ops: constants and placeholders. An array
 * that becomes a constant is copied, and must be rectangular.
 */
public abstract class Builtins {
  private final Scope scope;

  /** Adds operations to this scope. */
  protected Builtins(Scope scope) {
    this.scope = Objects.requireNonNull(scope, "scope");
  }

  /** Returns the scope, which an op class's {@code create} takes. */
  public final Scope scope() {
    return scope;
  }

  /** Makes an operand of a graph whose value is fed at each run. */
  public final <T extends TType> Placeholder<T> placeholder(
      Class<T> dtype, Placeholder.Options... options) {
    return Placeholder.create(scope, dtype, options);
  }

  /** Makes a constant of a tensor's present value, for any dtype and rank. */
  public final <T extends TType> Constant<T> constant(T tensor) {
    return Constant.create(scope, tensor);
  }

  /** The same as {@link #constant(TType)}. */
  public final <T extends TType> Constant<T> constantOf(T tensor) {
    return constant(tensor);
  }

  /**
   * Makes a scalar of any real dtype. Floats round.
   *
   * @throws IllegalArgumentException if the dtype is one of integers, and cannot hold the number
   */
  public final <T extends TNumber> Constant<T> constant(Class<T> type, Number number) {
    return constant(Scalars.of(type, number));
  }

  /** Makes a scalar with the dtype of an operand. */
  public final <T extends TNumber> Constant<T> constantOfSameType(Operand<T> like, Number number) {
    return constant(like.type(), number);
  }

  /** Makes an {@code int64} vector of a shape's sizes. */
  public final Constant<TInt64> constant(Shape shape) {
    if (shape.isUnknown()) {
      throw new IllegalArgumentException("a shape of unknown rank has no sizes");
    }
    return constant(shape.asArray());
  }

  /** Makes a {@code bool} constant of rank 0. */
  public final Constant<TBool> constant(boolean data) {
    return constant(TBool.scalarOf(data));
  }

  /** Makes a {@code bool} constant of rank 1. */
  public final Constant<TBool> constant(boolean[] data) {
    return copyOf(TBool.class, 1, data);
  }

  /** Makes a {@code bool} constant of rank 2. */
  public final Constant<TBool> constant(boolean[][] data) {
    return copyOf(TBool.class, 2, data);
  }

  /** Makes a {@code bool} constant of rank 3. */
  public final Constant<TBool> constant(boolean[][][] data) {
    return copyOf(TBool.class, 3, data);
  }

  /** Makes a {@code bool} constant of rank 4. */
  public final Constant<TBool> constant(boolean[][][][] data) {
    return copyOf(TBool.class, 4, data);
  }

  /** Makes a {@code uint8} constant of rank 0. */
  public final Constant<TUint8> constant(byte data) {
    return constant(TUint8.scalarOf(data));
  }

  /** Makes a {@code uint8} constant of rank 1. */
  public final Constant<TUint8> constant(byte[] data) {
    return copyOf(TUint8.class, 1, data);
  }

  /** Makes a {@code uint8} constant of rank 2. */
  public final Constant<TUint8> constant(byte[][] data) {
    return copyOf(TUint8.class, 2, data);
  }

  /** Makes a {@code uint8} constant of rank 3. */
  public final Constant<TUint8> constant(byte[][][] data) {
    return copyOf(TUint8.class, 3, data);
  }

  /** Makes a {@code uint8} constant of rank 4. */
  public final Constant<TUint8> constant(byte[][][][] data) {
    return copyOf(TUint8.class, 4, data);
  }

  /** Makes an {@code int32} constant of rank 0. */
  public final Constant<TInt32> constant(int data) {
    return constant(TInt32.scalarOf(data));
  }

  /** Makes an {@code int32} constant of rank 1. */
  public final Constant<TInt32> constant(int[] data) {
    return copyOf(TInt32.class, 1, data);
  }

  /** Makes an {@code int32} constant of rank 2. */
  public final Constant<TInt32> constant(int[][] data) {
    return copyOf(TInt32.class, 2, data);
  }

  /** Makes an {@code int32} constant of rank 3. */
  public final Constant<TInt32> constant(int[][][] data) {
    return copyOf(TInt32.class, 3, data);
  }

  /** Makes an {@code int32} constant of rank 4. */
  public final Constant<TInt32> constant(int[][][][] data) {
    return copyOf(TInt32.class, 4, data);
  }

  /** Makes an {@code int64} constant of rank 0. */
  public final Constant<TInt64> constant(long data) {
    return constant(TInt64.scalarOf(data));
  }

  /** Makes an {@code int64} constant of rank 1. */
  public final Constant<TInt64> constant(long[] data) {
    return copyOf(TInt64.class, 1, data);
  }

  /** Makes an {@code int64} constant of rank 2. */
  public final Constant<TInt64> constant(long[][] data) {
    return copyOf(TInt64.class, 2, data);
  }

  /** Makes an {@code int64} constant of rank 3. */
  public final Constant<TInt64> constant(long[][][] data) {
    return copyOf(TInt64.class, 3, data);
  }

  /** Makes an {@code int64} constant of rank 4. */
  public final Constant<TInt64> constant(long[][][][] data) {
    return copyOf(TInt64.class, 4, data);
  }

  /** Makes a {@code float32} constant of rank 0. */
  public final Constant<TFloat32> constant(float data) {
    return constant(TFloat32.scalarOf(data));
  }

  /** Makes a {@code float32} constant of rank 1. */
  public final Constant<TFloat32> constant(float[] data) {
    return copyOf(TFloat32.class, 1, data);
  }

  /** Makes a {@code float32} constant of rank 2. */
  public final Constant<TFloat32> constant(float[][] data) {
    return copyOf(TFloat32.class, 2, data);
  }

  /** Makes a {@code float32} constant of rank 3. */
  public final Constant<TFloat32> constant(float[][][] data) {
    return copyOf(TFloat32.class, 3, data);
  }

  /** Makes a {@code float32} constant of rank 4. */
  public final Constant<TFloat32> constant(float[][][][] data) {
    return copyOf(TFloat32.class, 4, data);
  }

  /** Makes a {@code float64} constant of rank 0. */
  public final Constant<TFloat64> constant(double data) {
    return constant(TFloat64.scalarOf(data));
  }

  /** Makes a {@code float64} constant of rank 1. */
  public final Constant<TFloat64> constant(double[] data) {
    return copyOf(TFloat64.class, 1, data);
  }

  /** Makes a {@code float64} constant of rank 2. */
  public final Constant<TFloat64> constant(double[][] data) {
    return copyOf(TFloat64.class, 2, data);
  }

  /** Makes a {@code float64} constant of rank 3. */
  public final Constant<TFloat64> constant(double[][][] data) {
    return copyOf(TFloat64.class, 3, data);
  }

  /** Makes a {@code float64} constant of rank 4. */
  public final Constant<TFloat64> constant(double[][][][] data) {
    return copyOf(TFloat64.class, 4, data);
  }

  /** Makes a {@code string} constant of rank 0. */
  public final Constant<TString> constant(String data) {
    return constant(TString.scalarOf(data));
  }

  /** Makes a {@code string} constant of rank 1. */
  public final Constant<TString> constant(String[] data) {
    return copyOf(TString.class, 1, data);
  }

  /** Makes a {@code string} constant of rank 2. */
  public final Constant<TString> constant(String[][] data) {
    return copyOf(TString.class, 2, data);
  }

  /** Makes a {@code string} constant of rank 3. */
  public final Constant<TString> constant(String[][][] data) {
    return copyOf(TString.class, 3, data);
  }

  /** Makes a {@code string} constant of rank 4. */
  public final Constant<TString> constant(String[][][][] data) {
    return copyOf(TString.class, 4, data);
  }

  /** Makes a {@code bool} vector. */
  public final Constant<TBool> array(boolean... data) {
    return constant(data);
  }

  /** Makes a {@code uint8} vector. */
  public final Constant<TUint8> array(byte... data) {
    return constant(data);
  }

  /** Makes an {@code int32} vector. */
  public final Constant<TInt32> array(int... data) {
    return constant(data);
  }

  /** Makes an {@code int64} vector. */
  public final Constant<TInt64> array(long... data) {
    return constant(data);
  }

  /** Makes a {@code float32} vector. */
  public final Constant<TFloat32> array(float... data) {
    return constant(data);
  }

  /** Makes a {@code float64} vector. */
  public final Constant<TFloat64> array(double... data) {
    return constant(data);
  }

  /** Makes a {@code string} vector. */
  public final Constant<TString> array(String... data) {
    return constant(data);
  }

  private <T extends TType> Constant<T> copyOf(Class<T> type, int rank, Object array) {
    return constant(NestedArrays.toTensor(type, rank, array));
  }
}
