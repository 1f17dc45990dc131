// Generated from runtime/java-templates. Do not edit.
package org.opwright.ndarray;

import org.opwright.internal.NestedArrays;
import org.opwright.types.TBool;
import org.opwright.types.TFloat32;
import org.opwright.types.TFloat64;
import org.opwright.types.TInt32;
import org.opwright.types.TInt64;
import org.opwright.types.TString;
import org.opwright.types.TUint8;

/** Copies between tensors, or other arrays, and nested Java arrays, which must be rectangular. */
public final class StdArrays {
  private StdArrays() {}

  /** Fills a Java array, such as a {@code float[2][3]}, from an array of the same shape. */
  public static void copyFrom(Shaped source, Object target) {
    NestedArrays.fill(target, source);
  }

  /** Sets every value of an array from a Java array of the same shape. */
  public static void copyTo(Object source, Shaped target) {
    NestedArrays.copyTo(source, target);
  }

  /** Returns the shape of a Java array. */
  public static Shape shapeOf(Object array) {
    return NestedArrays.shapeOf(array);
  }

  /** Returns a tensor of rank 1. */
  public static TBool ndCopyOf(boolean[] array) {
    return NestedArrays.toTensor(TBool.class, array);
  }

  /** Returns the values of an array of rank 1. */
  public static boolean[] array1dCopyOf(BooleanNdArray source) {
    return NestedArrays.toArray(boolean[].class, source);
  }

  /** Returns a tensor of rank 2. */
  public static TBool ndCopyOf(boolean[][] array) {
    return NestedArrays.toTensor(TBool.class, array);
  }

  /** Returns the values of an array of rank 2. */
  public static boolean[][] array2dCopyOf(BooleanNdArray source) {
    return NestedArrays.toArray(boolean[][].class, source);
  }

  /** Returns a tensor of rank 3. */
  public static TBool ndCopyOf(boolean[][][] array) {
    return NestedArrays.toTensor(TBool.class, array);
  }

  /** Returns the values of an array of rank 3. */
  public static boolean[][][] array3dCopyOf(BooleanNdArray source) {
    return NestedArrays.toArray(boolean[][][].class, source);
  }

  /** Returns a tensor of rank 4. */
  public static TBool ndCopyOf(boolean[][][][] array) {
    return NestedArrays.toTensor(TBool.class, array);
  }

  /** Returns the values of an array of rank 4. */
  public static boolean[][][][] array4dCopyOf(BooleanNdArray source) {
    return NestedArrays.toArray(boolean[][][][].class, source);
  }

  /** Returns a tensor of rank 1. */
  public static TUint8 ndCopyOf(byte[] array) {
    return NestedArrays.toTensor(TUint8.class, array);
  }

  /** Returns the values of an array of rank 1. */
  public static byte[] array1dCopyOf(ByteNdArray source) {
    return NestedArrays.toArray(byte[].class, source);
  }

  /** Returns a tensor of rank 2. */
  public static TUint8 ndCopyOf(byte[][] array) {
    return NestedArrays.toTensor(TUint8.class, array);
  }

  /** Returns the values of an array of rank 2. */
  public static byte[][] array2dCopyOf(ByteNdArray source) {
    return NestedArrays.toArray(byte[][].class, source);
  }

  /** Returns a tensor of rank 3. */
  public static TUint8 ndCopyOf(byte[][][] array) {
    return NestedArrays.toTensor(TUint8.class, array);
  }

  /** Returns the values of an array of rank 3. */
  public static byte[][][] array3dCopyOf(ByteNdArray source) {
    return NestedArrays.toArray(byte[][][].class, source);
  }

  /** Returns a tensor of rank 4. */
  public static TUint8 ndCopyOf(byte[][][][] array) {
    return NestedArrays.toTensor(TUint8.class, array);
  }

  /** Returns the values of an array of rank 4. */
  public static byte[][][][] array4dCopyOf(ByteNdArray source) {
    return NestedArrays.toArray(byte[][][][].class, source);
  }

  /** Returns a tensor of rank 1. */
  public static TInt32 ndCopyOf(int[] array) {
    return NestedArrays.toTensor(TInt32.class, array);
  }

  /** Returns the values of an array of rank 1. */
  public static int[] array1dCopyOf(IntNdArray source) {
    return NestedArrays.toArray(int[].class, source);
  }

  /** Returns a tensor of rank 2. */
  public static TInt32 ndCopyOf(int[][] array) {
    return NestedArrays.toTensor(TInt32.class, array);
  }

  /** Returns the values of an array of rank 2. */
  public static int[][] array2dCopyOf(IntNdArray source) {
    return NestedArrays.toArray(int[][].class, source);
  }

  /** Returns a tensor of rank 3. */
  public static TInt32 ndCopyOf(int[][][] array) {
    return NestedArrays.toTensor(TInt32.class, array);
  }

  /** Returns the values of an array of rank 3. */
  public static int[][][] array3dCopyOf(IntNdArray source) {
    return NestedArrays.toArray(int[][][].class, source);
  }

  /** Returns a tensor of rank 4. */
  public static TInt32 ndCopyOf(int[][][][] array) {
    return NestedArrays.toTensor(TInt32.class, array);
  }

  /** Returns the values of an array of rank 4. */
  public static int[][][][] array4dCopyOf(IntNdArray source) {
    return NestedArrays.toArray(int[][][][].class, source);
  }

  /** Returns a tensor of rank 1. */
  public static TInt64 ndCopyOf(long[] array) {
    return NestedArrays.toTensor(TInt64.class, array);
  }

  /** Returns the values of an array of rank 1. */
  public static long[] array1dCopyOf(LongNdArray source) {
    return NestedArrays.toArray(long[].class, source);
  }

  /** Returns a tensor of rank 2. */
  public static TInt64 ndCopyOf(long[][] array) {
    return NestedArrays.toTensor(TInt64.class, array);
  }

  /** Returns the values of an array of rank 2. */
  public static long[][] array2dCopyOf(LongNdArray source) {
    return NestedArrays.toArray(long[][].class, source);
  }

  /** Returns a tensor of rank 3. */
  public static TInt64 ndCopyOf(long[][][] array) {
    return NestedArrays.toTensor(TInt64.class, array);
  }

  /** Returns the values of an array of rank 3. */
  public static long[][][] array3dCopyOf(LongNdArray source) {
    return NestedArrays.toArray(long[][][].class, source);
  }

  /** Returns a tensor of rank 4. */
  public static TInt64 ndCopyOf(long[][][][] array) {
    return NestedArrays.toTensor(TInt64.class, array);
  }

  /** Returns the values of an array of rank 4. */
  public static long[][][][] array4dCopyOf(LongNdArray source) {
    return NestedArrays.toArray(long[][][][].class, source);
  }

  /** Returns a tensor of rank 1. */
  public static TFloat32 ndCopyOf(float[] array) {
    return NestedArrays.toTensor(TFloat32.class, array);
  }

  /** Returns the values of an array of rank 1. */
  public static float[] array1dCopyOf(FloatNdArray source) {
    return NestedArrays.toArray(float[].class, source);
  }

  /** Returns a tensor of rank 2. */
  public static TFloat32 ndCopyOf(float[][] array) {
    return NestedArrays.toTensor(TFloat32.class, array);
  }

  /** Returns the values of an array of rank 2. */
  public static float[][] array2dCopyOf(FloatNdArray source) {
    return NestedArrays.toArray(float[][].class, source);
  }

  /** Returns a tensor of rank 3. */
  public static TFloat32 ndCopyOf(float[][][] array) {
    return NestedArrays.toTensor(TFloat32.class, array);
  }

  /** Returns the values of an array of rank 3. */
  public static float[][][] array3dCopyOf(FloatNdArray source) {
    return NestedArrays.toArray(float[][][].class, source);
  }

  /** Returns a tensor of rank 4. */
  public static TFloat32 ndCopyOf(float[][][][] array) {
    return NestedArrays.toTensor(TFloat32.class, array);
  }

  /** Returns the values of an array of rank 4. */
  public static float[][][][] array4dCopyOf(FloatNdArray source) {
    return NestedArrays.toArray(float[][][][].class, source);
  }

  /** Returns a tensor of rank 1. */
  public static TFloat64 ndCopyOf(double[] array) {
    return NestedArrays.toTensor(TFloat64.class, array);
  }

  /** Returns the values of an array of rank 1. */
  public static double[] array1dCopyOf(DoubleNdArray source) {
    return NestedArrays.toArray(double[].class, source);
  }

  /** Returns a tensor of rank 2. */
  public static TFloat64 ndCopyOf(double[][] array) {
    return NestedArrays.toTensor(TFloat64.class, array);
  }

  /** Returns the values of an array of rank 2. */
  public static double[][] array2dCopyOf(DoubleNdArray source) {
    return NestedArrays.toArray(double[][].class, source);
  }

  /** Returns a tensor of rank 3. */
  public static TFloat64 ndCopyOf(double[][][] array) {
    return NestedArrays.toTensor(TFloat64.class, array);
  }

  /** Returns the values of an array of rank 3. */
  public static double[][][] array3dCopyOf(DoubleNdArray source) {
    return NestedArrays.toArray(double[][][].class, source);
  }

  /** Returns a tensor of rank 4. */
  public static TFloat64 ndCopyOf(double[][][][] array) {
    return NestedArrays.toTensor(TFloat64.class, array);
  }

  /** Returns the values of an array of rank 4. */
  public static double[][][][] array4dCopyOf(DoubleNdArray source) {
    return NestedArrays.toArray(double[][][][].class, source);
  }

  /** Returns a tensor of rank 1. */
  public static TString ndCopyOf(String[] array) {
    return NestedArrays.toTensor(TString.class, array);
  }

  /** Returns the values of an array of rank 1. */
  public static String[] array1dCopyOf(NdArray<String> source) {
    return NestedArrays.toArray(String[].class, source);
  }

  /** Returns a tensor of rank 2. */
  public static TString ndCopyOf(String[][] array) {
    return NestedArrays.toTensor(TString.class, array);
  }

  /** Returns the values of an array of rank 2. */
  public static String[][] array2dCopyOf(NdArray<String> source) {
    return NestedArrays.toArray(String[][].class, source);
  }

  /** Returns a tensor of rank 3. */
  public static TString ndCopyOf(String[][][] array) {
    return NestedArrays.toTensor(TString.class, array);
  }

  /** Returns the values of an array of rank 3. */
  public static String[][][] array3dCopyOf(NdArray<String> source) {
    return NestedArrays.toArray(String[][][].class, source);
  }

  /** Returns a tensor of rank 4. */
  public static TString ndCopyOf(String[][][][] array) {
    return NestedArrays.toTensor(TString.class, array);
  }

  /** Returns the values of an array of rank 4. */
  public static String[][][][] array4dCopyOf(NdArray<String> source) {
    return NestedArrays.toArray(String[][][][].class, source);
  }
}
