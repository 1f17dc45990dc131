package org.opwright.proto;

/** The type of a tensor's elements. */
public enum DataType {
  /** Not known before the op runs, because its kernel chooses. */
  DT_INVALID,
  DT_BOOL,
  DT_STRING,
  DT_INT8,
  DT_INT16,
  DT_INT32,
  DT_INT64,
  DT_UINT8,
  DT_UINT16,
  DT_UINT32,
  DT_UINT64,
  DT_BFLOAT16,
  /** The spec's {@code float16}. */
  DT_HALF,
  /** The spec's {@code float32}. */
  DT_FLOAT,
  /** The spec's {@code float64}. */
  DT_DOUBLE,
  DT_COMPLEX64,
  DT_COMPLEX128,
  DT_QINT8,
  DT_QINT16,
  DT_QINT32,
  DT_QUINT8,
  DT_QUINT16,
  /** An opaque value, such as a CSR matrix, which stays in the worker. */
  DT_VARIANT
}
