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

  /** Fills a nested array, such as a {@code float[2][3]}, from a tensor of the same shape. */
  public static void copyFrom(Tensor source, Object[] target) {
    NestedArrays.fill(target, source);
  }

  /** Returns a tensor of rank 2. */
  public static TBool ndCopyOf(boolean[][] array) {
    return NestedArrays.toTensor(TBool.class, 2, array);
  }

  /** Returns a tensor of rank 3. */
  public static TBool ndCopyOf(boolean[][][] array) {
    return NestedArrays.toTensor(TBool.class, 3, array);
  }

  /** Returns a tensor of rank 2. */
  public static TUint8 ndCopyOf(byte[][] array) {
    return NestedArrays.toTensor(TUint8.class, 2, array);
  }

  /** Returns a tensor of rank 3. */
  public static TUint8 ndCopyOf(byte[][][] array) {
    return NestedArrays.toTensor(TUint8.class, 3, array);
  }

  /** Returns a tensor of rank 2. */
  public static TInt32 ndCopyOf(int[][] array) {
    return NestedArrays.toTensor(TInt32.class, 2, array);
  }

  /** Returns a tensor of rank 3. */
  public static TInt32 ndCopyOf(int[][][] array) {
    return NestedArrays.toTensor(TInt32.class, 3, array);
  }

  /** Returns a tensor of rank 2. */
  public static TInt64 ndCopyOf(long[][] array) {
    return NestedArrays.toTensor(TInt64.class, 2, array);
  }

  /** Returns a tensor of rank 3. */
  public static TInt64 ndCopyOf(long[][][] array) {
    return NestedArrays.toTensor(TInt64.class, 3, array);
  }

  /** Returns a tensor of rank 2. */
  public static TFloat32 ndCopyOf(float[][] array) {
    return NestedArrays.toTensor(TFloat32.class, 2, array);
  }

  /** Returns a tensor of rank 3. */
  public static TFloat32 ndCopyOf(float[][][] array) {
    return NestedArrays.toTensor(TFloat32.class, 3, array);
  }

  /** Returns a tensor of rank 2. */
  public static TFloat64 ndCopyOf(double[][] array) {
    return NestedArrays.toTensor(TFloat64.class, 2, array);
  }

  /** Returns a tensor of rank 3. */
  public static TFloat64 ndCopyOf(double[][][] array) {
    return NestedArrays.toTensor(TFloat64.class, 3, array);
  }

  /** Returns a tensor of rank 2. */
  public static TString ndCopyOf(String[][] array) {
    return NestedArrays.toTensor(TString.class, 2, array);
  }

  /** Returns a tensor of rank 3. */
  public static TString ndCopyOf(String[][][] array) {
    return NestedArrays.toTensor(TString.class, 3, array);
  }
}
