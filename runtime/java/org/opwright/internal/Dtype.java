package org.opwright.internal;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.opwright.proto.DataType;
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
import org.opwright.types.family.TType;

/** Ties each dtype's name in specs to its constant, its class and its size. */
public enum Dtype {
  UNKNOWN("unknown", DataType.DT_INVALID, 0, null, TType.class, null),
  OPAQUE("opaque", DataType.DT_VARIANT, 0, null, TType.class, null),
  BOOL("bool", DataType.DT_BOOL, 1, boolean.class, TBool.class, TBool::new),
  // The width of a string is that of its size on the wire.
  STRING("string", DataType.DT_STRING, 8, String.class, TString.class, TString::new),
  INT8("int8", DataType.DT_INT8, 1, byte.class, TInt8.class, TInt8::new),
  INT16("int16", DataType.DT_INT16, 2, short.class, TInt16.class, TInt16::new),
  INT32("int32", DataType.DT_INT32, 4, int.class, TInt32.class, TInt32::new),
  INT64("int64", DataType.DT_INT64, 8, long.class, TInt64.class, TInt64::new),
  UINT8("uint8", DataType.DT_UINT8, 1, byte.class, TUint8.class, TUint8::new),
  UINT16("uint16", DataType.DT_UINT16, 2, short.class, TUint16.class, TUint16::new),
  UINT32("uint32", DataType.DT_UINT32, 4, int.class, TUint32.class, TUint32::new),
  UINT64("uint64", DataType.DT_UINT64, 8, long.class, TUint64.class, TUint64::new),
  BFLOAT16("bfloat16", DataType.DT_BFLOAT16, 2, float.class, TBfloat16.class, TBfloat16::new),
  FLOAT16("float16", DataType.DT_HALF, 2, float.class, TFloat16.class, TFloat16::new),
  FLOAT32("float32", DataType.DT_FLOAT, 4, float.class, TFloat32.class, TFloat32::new),
  FLOAT64("float64", DataType.DT_DOUBLE, 8, double.class, TFloat64.class, TFloat64::new),
  COMPLEX64("complex64", DataType.DT_COMPLEX64, 8, float.class, TComplex64.class, TComplex64::new),
  COMPLEX128(
      "complex128", DataType.DT_COMPLEX128, 16, double.class, TComplex128.class, TComplex128::new),
  QINT8("qint8", DataType.DT_QINT8, 1, byte.class, TQint8.class, TQint8::new),
  QINT16("qint16", DataType.DT_QINT16, 2, short.class, TQint16.class, TQint16::new),
  QINT32("qint32", DataType.DT_QINT32, 4, int.class, TQint32.class, TQint32::new),
  QUINT8("quint8", DataType.DT_QUINT8, 1, byte.class, TQuint8.class, TQuint8::new),
  QUINT16("quint16", DataType.DT_QUINT16, 2, short.class, TQuint16.class, TQuint16::new);

  private static final Map<String, Dtype> BY_NAME = new HashMap<>();
  private static final Map<DataType, Dtype> BY_CONSTANT = new HashMap<>();
  private static final Map<Class<?>, Dtype> BY_CLASS = new HashMap<>();

  static {
    for (Dtype dtype : values()) {
      BY_CONSTANT.put(dtype.dataType, dtype);
      if (dtype.factory != null) {
        BY_NAME.put(dtype.specName, dtype);
        BY_CLASS.put(dtype.tensorClass, dtype);
      }
    }
  }

  private final String specName;
  private final DataType dataType;
  private final int width;
  private final Class<?> valueType;
  private final Class<? extends TType> tensorClass;
  private final Function<TensorValues, DenseTensor> factory;

  Dtype(
      String specName,
      DataType dataType,
      int width,
      Class<?> valueType,
      Class<? extends TType> tensorClass,
      Function<TensorValues, DenseTensor> factory) {
    this.specName = specName;
    this.dataType = dataType;
    this.width = width;
    this.valueType = valueType;
    this.tensorClass = tensorClass;
    this.factory = factory;
  }

  /** Returns the dtype of this name, or {@link #UNKNOWN} for any other, such as a set's. */
  public static Dtype named(String specName) {
    return BY_NAME.getOrDefault(specName, UNKNOWN);
  }

  public static Dtype of(DataType dataType) {
    return BY_CONSTANT.get(dataType);
  }

  public static Dtype of(Class<?> tensorClass) {
    Dtype dtype = BY_CLASS.get(tensorClass);
    if (dtype == null) {
      throw new IllegalArgumentException(
          "expected the class of one dtype, such as TFloat32, got " + tensorClass);
    }
    return dtype;
  }

  public DataType dataType() {
    return dataType;
  }

  public int width() {
    return width;
  }

  /** Returns the width of what Java sees as one value, which is half of a complex number. */
  int valueWidth() {
    return isComplex() ? width / 2 : width;
  }

  Class<?> valueType() {
    return valueType;
  }

  public Class<? extends TType> tensorClass() {
    return tensorClass;
  }

  boolean isComplex() {
    return this == COMPLEX64 || this == COMPLEX128;
  }

  boolean isUnsigned() {
    return specName.contains("uint");
  }

  DenseTensor tensorOf(TensorValues values) {
    return factory.apply(values);
  }

  /** Returns the name that specs and the worker use. */
  @Override
  public String toString() {
    return specName;
  }
}
