package org.opwright.ndarray;

import org.opwright.Tensor;
import org.opwright.internal.NestedArrays;
import org.opwright.types.TBool;
import org.opwright.types.TFloat32;
import org.opwright.types.TFloat64;
import org.opwright.types.TInt32;
import org.opwright.types.TInt64;
import org.opwright.types.TString;
import org.opwright.types.TUint8;

/** Copies between tensors and nested Java arrays, which must be rectangular. */
public final class StdArrays {
  private StdArrays() {}

  /** Fills an array, such as a {@code float[2][3]}, from a tensor of the same shape. */
  public static void copyFrom(Tensor source, Object target) {
    NestedArrays.fill(target, source);
  }

  /** Sets every value of a tensor from an array of the same shape. */
  public static void copyTo(Object source, Tensor target) {
    NestedArrays.copyTo(source, target);
  }

  /** Returns a tensor of rank 1. */
  public static TBool ndCopyOf(boolean[] array) {
    return TBool.vectorOf(array);
  }

  /** Returns a tensor of rank 2. */
  public static TBool ndCopyOf(boolean[][] array) {
    return NestedArrays.toTensor(TBool.class, 2, array);
  }

  /** Returns a tensor of rank 3. */
  public static TBool ndCopyOf(boolean[][][] array) {
    return NestedArrays.toTensor(TBool.class, 3, array);
  }

  /** Returns a tensor of rank 1. */
  public static TUint8 ndCopyOf(byte[] array) {
    return TUint8.vectorOf(array);
  }

  /** Returns a tensor of rank 2. */
  public static TUint8 ndCopyOf(byte[][] array) {
    return NestedArrays.toTensor(TUint8.class, 2, array);
  }

  /** Returns a tensor of rank 3. */
  public static TUint8 ndCopyOf(byte[][][] array) {
    return NestedArrays.toTensor(TUint8.class, 3, array);
  }

  /** Returns a tensor of rank 1. */
  public static TInt32 ndCopyOf(int[] array) {
    return TInt32.vectorOf(array);
  }

  /** Returns a tensor of rank 2. */
  public static TInt32 ndCopyOf(int[][] array) {
    return NestedArrays.toTensor(TInt32.class, 2, array);
  }

  /** Returns a tensor of rank 3. */
  public static TInt32 ndCopyOf(int[][][] array) {
    return NestedArrays.toTensor(TInt32.class, 3, array);
  }

  /** Returns a tensor of rank 1. */
  public static TInt64 ndCopyOf(long[] array) {
    return TInt64.vectorOf(array);
  }

  /** Returns a tensor of rank 2. */
  public static TInt64 ndCopyOf(long[][] array) {
    return NestedArrays.toTensor(TInt64.class, 2, array);
  }

  /** Returns a tensor of rank 3. */
  public static TInt64 ndCopyOf(long[][][] array) {
    return NestedArrays.toTensor(TInt64.class, 3, array);
  }

  /** Returns a tensor of rank 1. */
  public static TFloat32 ndCopyOf(float[] array) {
    return TFloat32.vectorOf(array);
  }

  /** Returns a tensor of rank 2. */
  public static TFloat32 ndCopyOf(float[][] array) {
    return NestedArrays.toTensor(TFloat32.class, 2, array);
  }

  /** Returns a tensor of rank 3. */
  public static TFloat32 ndCopyOf(float[][][] array) {
    return NestedArrays.toTensor(TFloat32.class, 3, array);
  }

  /** Returns a tensor of rank 1. */
  public static TFloat64 ndCopyOf(double[] array) {
    return TFloat64.vectorOf(array);
  }

  /** Returns a tensor of rank 2. */
  public static TFloat64 ndCopyOf(double[][] array) {
    return NestedArrays.toTensor(TFloat64.class, 2, array);
  }

  /** Returns a tensor of rank 3. */
  public static TFloat64 ndCopyOf(double[][][] array) {
    return NestedArrays.toTensor(TFloat64.class, 3, array);
  }

  /** Returns a tensor of rank 1. */
  public static TString ndCopyOf(String[] array) {
    return TString.vectorOf(array);
  }

  /** Returns a tensor of rank 2. */
  public static TString ndCopyOf(String[][] array) {
    return NestedArrays.toTensor(TString.class, 2, array);
  }

  /** Returns a tensor of rank 3. */
  public static TString ndCopyOf(String[][][] array) {
    return NestedArrays.toTensor(TString.class, 3, array);
  }

  /** Returns the values of a vector. */
  public static boolean[] array1dCopyOf(BooleanNdArray source) {
    return NestedArrays.toArray(boolean[].class, source);
  }

  /** Returns the values of a matrix. */
  public static boolean[][] array2dCopyOf(BooleanNdArray source) {
    return NestedArrays.toArray(boolean[][].class, source);
  }

  /** Returns the values of a tensor of rank 3. */
  public static boolean[][][] array3dCopyOf(BooleanNdArray source) {
    return NestedArrays.toArray(boolean[][][].class, source);
  }

  /** Returns the values of a vector. */
  public static byte[] array1dCopyOf(ByteNdArray source) {
    return NestedArrays.toArray(byte[].class, source);
  }

  /** Returns the values of a matrix. */
  public static byte[][] array2dCopyOf(ByteNdArray source) {
    return NestedArrays.toArray(byte[][].class, source);
  }

  /** Returns the values of a tensor of rank 3. */
  public static byte[][][] array3dCopyOf(ByteNdArray source) {
    return NestedArrays.toArray(byte[][][].class, source);
  }

  /** Returns the values of a vector. */
  public static int[] array1dCopyOf(IntNdArray source) {
    return NestedArrays.toArray(int[].class, source);
  }

  /** Returns the values of a matrix. */
  public static int[][] array2dCopyOf(IntNdArray source) {
    return NestedArrays.toArray(int[][].class, source);
  }

  /** Returns the values of a tensor of rank 3. */
  public static int[][][] array3dCopyOf(IntNdArray source) {
    return NestedArrays.toArray(int[][][].class, source);
  }

  /** Returns the values of a vector. */
  public static long[] array1dCopyOf(LongNdArray source) {
    return NestedArrays.toArray(long[].class, source);
  }

  /** Returns the values of a matrix. */
  public static long[][] array2dCopyOf(LongNdArray source) {
    return NestedArrays.toArray(long[][].class, source);
  }

  /** Returns the values of a tensor of rank 3. */
  public static long[][][] array3dCopyOf(LongNdArray source) {
    return NestedArrays.toArray(long[][][].class, source);
  }

  /** Returns the values of a vector. */
  public static float[] array1dCopyOf(FloatNdArray source) {
    return NestedArrays.toArray(float[].class, source);
  }

  /** Returns the values of a matrix. */
  public static float[][] array2dCopyOf(FloatNdArray source) {
    return NestedArrays.toArray(float[][].class, source);
  }

  /** Returns the values of a tensor of rank 3. */
  public static float[][][] array3dCopyOf(FloatNdArray source) {
    return NestedArrays.toArray(float[][][].class, source);
  }

  /** Returns the values of a vector. */
  public static double[] array1dCopyOf(DoubleNdArray source) {
    return NestedArrays.toArray(double[].class, source);
  }

  /** Returns the values of a matrix. */
  public static double[][] array2dCopyOf(DoubleNdArray source) {
    return NestedArrays.toArray(double[][].class, source);
  }

  /** Returns the values of a tensor of rank 3. */
  public static double[][][] array3dCopyOf(DoubleNdArray source) {
    return NestedArrays.toArray(double[][][].class, source);
  }

  /** Returns the values of a vector. */
  public static String[] array1dCopyOf(TString source) {
    return NestedArrays.toArray(String[].class, source);
  }

  /** Returns the values of a matrix. */
  public static String[][] array2dCopyOf(TString source) {
    return NestedArrays.toArray(String[][].class, source);
  }

  /** Returns the values of a tensor of rank 3. */
  public static String[][][] array3dCopyOf(TString source) {
    return NestedArrays.toArray(String[][][].class, source);
  }
}
