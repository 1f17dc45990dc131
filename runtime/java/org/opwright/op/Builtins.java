// Generated from runtime/java-templates. Do not edit.
package org.opwright.op;

import java.util.Objects;
import org.opwright.Operand;
import org.opwright.internal.NestedArrays;
import org.opwright.internal.Scalars;
import org.opwright.ndarray.BooleanNdArray;
import org.opwright.ndarray.ByteNdArray;
import org.opwright.ndarray.IntNdArray;
import org.opwright.ndarray.LongNdArray;
import org.opwright.ndarray.FloatNdArray;
import org.opwright.ndarray.DoubleNdArray;
import org.opwright.ndarray.NdArray;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.buffer.BooleanDataBuffer;
import org.opwright.ndarray.buffer.ByteDataBuffer;
import org.opwright.ndarray.buffer.IntDataBuffer;
import org.opwright.ndarray.buffer.LongDataBuffer;
import org.opwright.ndarray.buffer.FloatDataBuffer;
import org.opwright.ndarray.buffer.DoubleDataBuffer;
import org.opwright.ndarray.buffer.DataBuffer;
import org.opwright.op.core.Constant;
import org.opwright.op.core.Placeholder;
import org.opwright.types.TBfloat16;
import org.opwright.types.TBool;
import org.opwright.types.TComplex128;
import org.opwright.types.TComplex64;
import org.opwright.types.TFloat16;
import org.opwright.types.TFloat32;
import org.opwright.types.TFloat64;
import org.opwright.types.TInt16;
import org.opwright.types.TInt32;
import org.opwright.types.TInt64;
import org.opwright.types.TInt8;
import org.opwright.types.TQint16;
import org.opwright.types.TQint32;
import org.opwright.types.TQint8;
import org.opwright.types.TQuint16;
import org.opwright.types.TQuint8;
import org.opwright.types.TString;
import org.opwright.types.TUint16;
import org.opwright.types.TUint32;
import org.opwright.types.TUint64;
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

  /** Makes a {@code bool} scalar. Where an op promotes, it gives way to a tensor. */
  public final Constant<TBool> constant(boolean data) {
    return Constant.literal(scope, TBool.scalarOf(data));
  }

  /** Makes a {@code bool} constant of rank 1. */
  public final Constant<TBool> constant(boolean[] data) {
    return takeOver(NestedArrays.toTensor(TBool.class, data));
  }

  /** Makes a {@code bool} constant of rank 2. */
  public final Constant<TBool> constant(boolean[][] data) {
    return takeOver(NestedArrays.toTensor(TBool.class, data));
  }

  /** Makes a {@code bool} constant of rank 3. */
  public final Constant<TBool> constant(boolean[][][] data) {
    return takeOver(NestedArrays.toTensor(TBool.class, data));
  }

  /** Makes a {@code bool} constant of rank 4. */
  public final Constant<TBool> constant(boolean[][][][] data) {
    return takeOver(NestedArrays.toTensor(TBool.class, data));
  }

  /** Makes a {@code bool} vector. */
  public final Constant<TBool> array(boolean... data) {
    return constant(data);
  }

  /** Makes a {@code bool} constant of an array or a view. */
  public final Constant<TBool> constant(BooleanNdArray data) {
    return takeOver(TBool.tensorOf(data));
  }

  /** Makes a {@code bool} constant of a buffer's first values, in row-major order. */
  public final Constant<TBool> constant(Shape shape, BooleanDataBuffer data) {
    return takeOver(TBool.tensorOf(shape, data));
  }

  /** Makes a {@code uint8} scalar. Where an op promotes, it gives way to a tensor. */
  public final Constant<TUint8> constant(byte data) {
    return Constant.literal(scope, TUint8.scalarOf(data));
  }

  /** Makes a {@code uint8} constant of rank 1. */
  public final Constant<TUint8> constant(byte[] data) {
    return takeOver(NestedArrays.toTensor(TUint8.class, data));
  }

  /** Makes a {@code uint8} constant of rank 2. */
  public final Constant<TUint8> constant(byte[][] data) {
    return takeOver(NestedArrays.toTensor(TUint8.class, data));
  }

  /** Makes a {@code uint8} constant of rank 3. */
  public final Constant<TUint8> constant(byte[][][] data) {
    return takeOver(NestedArrays.toTensor(TUint8.class, data));
  }

  /** Makes a {@code uint8} constant of rank 4. */
  public final Constant<TUint8> constant(byte[][][][] data) {
    return takeOver(NestedArrays.toTensor(TUint8.class, data));
  }

  /** Makes a {@code uint8} vector. */
  public final Constant<TUint8> array(byte... data) {
    return constant(data);
  }

  /** Makes a {@code uint8} constant of an array or a view. */
  public final Constant<TUint8> constant(ByteNdArray data) {
    return takeOver(TUint8.tensorOf(data));
  }

  /** Makes a {@code uint8} constant of a buffer's first values, in row-major order. */
  public final Constant<TUint8> constant(Shape shape, ByteDataBuffer data) {
    return takeOver(TUint8.tensorOf(shape, data));
  }

  /** Makes a {@code int32} scalar. Where an op promotes, it gives way to a tensor. */
  public final Constant<TInt32> constant(int data) {
    return Constant.literal(scope, TInt32.scalarOf(data));
  }

  /** Makes a {@code int32} constant of rank 1. */
  public final Constant<TInt32> constant(int[] data) {
    return takeOver(NestedArrays.toTensor(TInt32.class, data));
  }

  /** Makes a {@code int32} constant of rank 2. */
  public final Constant<TInt32> constant(int[][] data) {
    return takeOver(NestedArrays.toTensor(TInt32.class, data));
  }

  /** Makes a {@code int32} constant of rank 3. */
  public final Constant<TInt32> constant(int[][][] data) {
    return takeOver(NestedArrays.toTensor(TInt32.class, data));
  }

  /** Makes a {@code int32} constant of rank 4. */
  public final Constant<TInt32> constant(int[][][][] data) {
    return takeOver(NestedArrays.toTensor(TInt32.class, data));
  }

  /** Makes a {@code int32} vector. */
  public final Constant<TInt32> array(int... data) {
    return constant(data);
  }

  /** Makes a {@code int32} constant of an array or a view. */
  public final Constant<TInt32> constant(IntNdArray data) {
    return takeOver(TInt32.tensorOf(data));
  }

  /** Makes a {@code int32} constant of a buffer's first values, in row-major order. */
  public final Constant<TInt32> constant(Shape shape, IntDataBuffer data) {
    return takeOver(TInt32.tensorOf(shape, data));
  }

  /** Makes a {@code int64} scalar. Where an op promotes, it gives way to a tensor. */
  public final Constant<TInt64> constant(long data) {
    return Constant.literal(scope, TInt64.scalarOf(data));
  }

  /** Makes a {@code int64} constant of rank 1. */
  public final Constant<TInt64> constant(long[] data) {
    return takeOver(NestedArrays.toTensor(TInt64.class, data));
  }

  /** Makes a {@code int64} constant of rank 2. */
  public final Constant<TInt64> constant(long[][] data) {
    return takeOver(NestedArrays.toTensor(TInt64.class, data));
  }

  /** Makes a {@code int64} constant of rank 3. */
  public final Constant<TInt64> constant(long[][][] data) {
    return takeOver(NestedArrays.toTensor(TInt64.class, data));
  }

  /** Makes a {@code int64} constant of rank 4. */
  public final Constant<TInt64> constant(long[][][][] data) {
    return takeOver(NestedArrays.toTensor(TInt64.class, data));
  }

  /** Makes a {@code int64} vector. */
  public final Constant<TInt64> array(long... data) {
    return constant(data);
  }

  /** Makes a {@code int64} constant of an array or a view. */
  public final Constant<TInt64> constant(LongNdArray data) {
    return takeOver(TInt64.tensorOf(data));
  }

  /** Makes a {@code int64} constant of a buffer's first values, in row-major order. */
  public final Constant<TInt64> constant(Shape shape, LongDataBuffer data) {
    return takeOver(TInt64.tensorOf(shape, data));
  }

  /** Makes a {@code float32} scalar. Where an op promotes, it gives way to a tensor. */
  public final Constant<TFloat32> constant(float data) {
    return Constant.literal(scope, TFloat32.scalarOf(data));
  }

  /** Makes a {@code float32} constant of rank 1. */
  public final Constant<TFloat32> constant(float[] data) {
    return takeOver(NestedArrays.toTensor(TFloat32.class, data));
  }

  /** Makes a {@code float32} constant of rank 2. */
  public final Constant<TFloat32> constant(float[][] data) {
    return takeOver(NestedArrays.toTensor(TFloat32.class, data));
  }

  /** Makes a {@code float32} constant of rank 3. */
  public final Constant<TFloat32> constant(float[][][] data) {
    return takeOver(NestedArrays.toTensor(TFloat32.class, data));
  }

  /** Makes a {@code float32} constant of rank 4. */
  public final Constant<TFloat32> constant(float[][][][] data) {
    return takeOver(NestedArrays.toTensor(TFloat32.class, data));
  }

  /** Makes a {@code float32} vector. */
  public final Constant<TFloat32> array(float... data) {
    return constant(data);
  }

  /** Makes a {@code float32} constant of an array or a view. */
  public final Constant<TFloat32> constant(FloatNdArray data) {
    return takeOver(TFloat32.tensorOf(data));
  }

  /** Makes a {@code float32} constant of a buffer's first values, in row-major order. */
  public final Constant<TFloat32> constant(Shape shape, FloatDataBuffer data) {
    return takeOver(TFloat32.tensorOf(shape, data));
  }

  /** Makes a {@code float64} scalar. Where an op promotes, it gives way to a tensor. */
  public final Constant<TFloat64> constant(double data) {
    return Constant.literal(scope, TFloat64.scalarOf(data));
  }

  /** Makes a {@code float64} constant of rank 1. */
  public final Constant<TFloat64> constant(double[] data) {
    return takeOver(NestedArrays.toTensor(TFloat64.class, data));
  }

  /** Makes a {@code float64} constant of rank 2. */
  public final Constant<TFloat64> constant(double[][] data) {
    return takeOver(NestedArrays.toTensor(TFloat64.class, data));
  }

  /** Makes a {@code float64} constant of rank 3. */
  public final Constant<TFloat64> constant(double[][][] data) {
    return takeOver(NestedArrays.toTensor(TFloat64.class, data));
  }

  /** Makes a {@code float64} constant of rank 4. */
  public final Constant<TFloat64> constant(double[][][][] data) {
    return takeOver(NestedArrays.toTensor(TFloat64.class, data));
  }

  /** Makes a {@code float64} vector. */
  public final Constant<TFloat64> array(double... data) {
    return constant(data);
  }

  /** Makes a {@code float64} constant of an array or a view. */
  public final Constant<TFloat64> constant(DoubleNdArray data) {
    return takeOver(TFloat64.tensorOf(data));
  }

  /** Makes a {@code float64} constant of a buffer's first values, in row-major order. */
  public final Constant<TFloat64> constant(Shape shape, DoubleDataBuffer data) {
    return takeOver(TFloat64.tensorOf(shape, data));
  }

  /** Makes a {@code string} scalar. */
  public final Constant<TString> constant(String data) {
    return Constant.create(scope, TString.scalarOf(data));
  }

  /** Makes a {@code string} constant of rank 1. */
  public final Constant<TString> constant(String[] data) {
    return takeOver(NestedArrays.toTensor(TString.class, data));
  }

  /** Makes a {@code string} constant of rank 2. */
  public final Constant<TString> constant(String[][] data) {
    return takeOver(NestedArrays.toTensor(TString.class, data));
  }

  /** Makes a {@code string} constant of rank 3. */
  public final Constant<TString> constant(String[][][] data) {
    return takeOver(NestedArrays.toTensor(TString.class, data));
  }

  /** Makes a {@code string} constant of rank 4. */
  public final Constant<TString> constant(String[][][][] data) {
    return takeOver(NestedArrays.toTensor(TString.class, data));
  }

  /** Makes a {@code string} vector. */
  public final Constant<TString> array(String... data) {
    return constant(data);
  }

  /** Makes a {@code string} constant of an array or a view. */
  public final Constant<TString> constant(NdArray<String> data) {
    return takeOver(TString.tensorOf(data));
  }

  /** Makes a {@code string} constant of a buffer's first values, in row-major order. */
  public final Constant<TString> constant(Shape shape, DataBuffer<String> data) {
    return takeOver(TString.tensorOf(shape, data));
  }

  // A tensor is also an array, so without these a call that passes one would be ambiguous.

  /** Makes a constant of a tensor's present value. */
  public final Constant<TBfloat16> constant(TBfloat16 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TBool> constant(TBool tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TComplex128> constant(TComplex128 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TComplex64> constant(TComplex64 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TFloat16> constant(TFloat16 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TFloat32> constant(TFloat32 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TFloat64> constant(TFloat64 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TInt16> constant(TInt16 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TInt32> constant(TInt32 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TInt64> constant(TInt64 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TInt8> constant(TInt8 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TQint16> constant(TQint16 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TQint32> constant(TQint32 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TQint8> constant(TQint8 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TQuint16> constant(TQuint16 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TQuint8> constant(TQuint8 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TString> constant(TString tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TUint16> constant(TUint16 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TUint32> constant(TUint32 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TUint64> constant(TUint64 tensor) {
    return constantOf(tensor);
  }

  /** Makes a constant of a tensor's present value. */
  public final Constant<TUint8> constant(TUint8 tensor) {
    return constantOf(tensor);
  }

  private <T extends TType> Constant<T> takeOver(T tensor) {
    try (tensor) {
      return constantOf(tensor);
    }
  }
}
