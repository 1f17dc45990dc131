package org.opwright.internal;

import java.math.BigDecimal;
import java.math.BigInteger;
import org.opwright.Tensor;
import org.opwright.ndarray.DoubleNdArray;
import org.opwright.ndarray.FloatNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.TFloat32;
import org.opwright.types.TFloat64;
import org.opwright.types.TInt32;
import org.opwright.types.TInt64;
import org.opwright.types.family.TNumber;

/** Makes a scalar of a dtype that is known only at run time. */
public final class Scalars {
  private Scalars() {}

  /** Returns a scalar of the dtype that a number's class stands for. */
  public static TNumber of(Number number) {
    if (number instanceof Integer || number instanceof Short || number instanceof Byte) {
      return TInt32.scalarOf(number.intValue());
    }
    if (number instanceof Long || number instanceof BigInteger) {
      return of(TInt64.class, number);
    }
    return number instanceof Float ? of(TFloat32.class, number) : of(TFloat64.class, number);
  }

  public static <T extends TNumber> T of(Class<T> type, Number number) {
    T scalar = Tensor.of(type, Shape.scalar());
    if (scalar instanceof FloatNdArray floats) {
      floats.setFloat(number.floatValue());
    } else if (scalar instanceof DoubleNdArray doubles) {
      doubles.setDouble(number.doubleValue());
    } else {
      Dtype dtype = Dtype.of(type);
      long bits = integer(number, dtype).longValue();
      byte[] bytes = TensorData.littleEndian(new byte[Long.BYTES]).putLong(bits).array();
      return Tensor.of(type, Shape.scalar(), TensorData.littleEndian(bytes).limit(dtype.width()));
    }
    return scalar;
  }

  private static BigInteger integer(Number number, Dtype dtype) {
    String refusal = number + " does not fit " + dtype;
    BigInteger value;
    try {
      // The text of a large float has fewer digits than its value.
      boolean binary = number instanceof Float || number instanceof Double;
      var exact = binary ? new BigDecimal(number.doubleValue()) : new BigDecimal(number.toString());
      value = exact.toBigIntegerExact();
    } catch (ArithmeticException | NumberFormatException fraction) {
      throw new IllegalArgumentException(refusal, fraction);
    }
    int bits = Byte.SIZE * dtype.width() - (dtype.isUnsigned() ? 0 : 1);
    if (value.bitLength() > bits || (dtype.isUnsigned() && value.signum() < 0)) {
      throw new IllegalArgumentException(refusal);
    }
    return value;
  }
}
