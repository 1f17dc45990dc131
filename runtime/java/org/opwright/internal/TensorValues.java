package org.opwright.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.opwright.Tensor;
import org.opwright.ndarray.Shape;

/**
 * What a tensor has, as Java's values. Its contents are copied on write, so that making a constant
 * of a tensor, or a tensor of a result, copies nothing.
 */
public final class TensorValues implements Values {
  final Dtype dtype;
  final Shape shape;

  /** The bytes of one value, which is half of a complex number. */
  private final int width;

  private TensorData data;
  private boolean shared;
  private Runnable onClose;

  /** It becomes an owner of the contents, in place of the caller. */
  TensorValues(TensorData data, boolean shared, Runnable onClose) {
    this.dtype = data.dtype();
    this.shape = data.shape();
    this.width = dtype.valueWidth();
    this.data = data;
    this.shared = shared;
    this.onClose = onClose;
  }

  static TensorValues of(Tensor tensor) {
    if (tensor instanceof ArrayBase array && array.values instanceof TensorValues values) {
      return values;
    }
    throw new IllegalArgumentException("expected a tensor with elements, got " + tensor);
  }

  /** Returns the shape of the values, in which a complex number has a dimension of its own. */
  public Shape valueShape() {
    return dtype.isComplex() ? shape.append(2) : shape;
  }

  /** Returns the contents as they are now, with the caller as one more owner. */
  TensorData share() {
    shared = true;
    return forReading().retain();
  }

  /** Returns the contents, which the caller must not change. */
  TensorData forReading() {
    TensorData contents = data;
    if (contents == null) {
      throw Bytes.closed();
    }
    return contents;
  }

  /** Returns contents that only this tensor has. */
  TensorData forWriting() {
    if (shared) {
      synchronized (this) {
        TensorData old = forReading();
        data = old.copy();
        shared = false;
        old.release();
      }
    }
    return forReading();
  }

  boolean isClosed() {
    return data == null;
  }

  void close() {
    TensorData contents;
    Runnable action;
    synchronized (this) {
      contents = data;
      action = onClose;
      data = null;
      onClose = null;
    }
    if (contents != null) {
      contents.release();
    }
    if (action != null) {
      action.run();
    }
  }

  boolean hasBitsOf(TensorValues other) {
    return dtype == other.dtype
        && (dtype == Dtype.STRING
            ? Arrays.deepEquals(forReading().strings(), other.forReading().strings())
            : forReading().bytes().hasContentsOf(other.forReading().bytes()));
  }

  /** Returns a copy of a string's bytes. */
  public byte[] getBytes(long position) {
    return forReading().strings()[(int) position].clone();
  }

  public void setBytes(long position, byte[] value) {
    refuseNull(position, value);
    forWriting().strings()[(int) position] = value.clone();
  }

  private static void refuseNull(long position, Object value) {
    if (value == null) {
      throw new NullPointerException(
          "a tensor cannot hold null, but value " + position + " in row-major order is null");
    }
  }

  @Override
  public long size() {
    return dtype.isComplex() ? 2 * shape.size() : shape.size();
  }

  @Override
  public Class<?> type() {
    return dtype.valueType();
  }

  @Override
  public Object owner() {
    return this;
  }

  @Override
  public Object get(long position) {
    if (dtype == Dtype.STRING) {
      return new String(forReading().strings()[(int) position], UTF_8);
    }
    long bits = forReading().bytes().get(position * width, width);
    return switch (dtype) {
      case BOOL -> bits != 0;
      case FLOAT16, BFLOAT16 -> halves().widen((short) bits);
      case FLOAT32, COMPLEX64 -> Float.intBitsToFloat((int) bits);
      case FLOAT64, COMPLEX128 -> Double.longBitsToDouble(bits);
      case INT8, UINT8, QINT8, QUINT8 -> (byte) bits;
      case INT16, UINT16, QINT16, QUINT16 -> (short) bits;
      case INT32, UINT32, QINT32 -> (int) bits;
      default -> bits;
    };
  }

  @Override
  public void set(long position, Object value) {
    refuseNull(position, value);
    if (dtype == Dtype.STRING) {
      setBytes(position, value instanceof byte[] bytes ? bytes : ((String) value).getBytes(UTF_8));
      return;
    }
    long bits =
        switch (dtype) {
          case BOOL -> (Boolean) value ? 1 : 0;
          case FLOAT16, BFLOAT16 -> halves().narrow((Float) value);
          case FLOAT32, COMPLEX64 -> Float.floatToRawIntBits((Float) value);
          case FLOAT64, COMPLEX128 -> Double.doubleToRawLongBits((Double) value);
          default -> ((Number) value).longValue();
        };
    forWriting().bytes().put(position * width, width, bits);
  }

  @Override
  public void read(long position, Object array, int offset, int count) {
    if (dtype == Dtype.STRING) {
      for (int i = 0; i < count; i++) {
        ((Object[]) array)[offset + i] =
            array instanceof byte[][] ? getBytes(position + i) : get(position + i);
      }
      return;
    }
    Bytes.Visitor<RuntimeException> copy =
        (piece, at) -> read(piece, array, offset + (int) (at / width), piece.limit() / width);
    forReading().bytes().visit(position * width, (long) count * width, copy);
  }

  @Override
  public void write(long position, Object array, int offset, int count) {
    if (dtype == Dtype.STRING) {
      for (int i = 0; i < count; i++) {
        set(position + i, ((Object[]) array)[offset + i]);
      }
      return;
    }
    Bytes.Visitor<RuntimeException> copy =
        (piece, at) -> write(piece, array, offset + (int) (at / width), piece.limit() / width);
    forWriting().bytes().visit(position * width, (long) count * width, copy);
  }

  private void read(ByteBuffer piece, Object array, int offset, int count) {
    if (array instanceof boolean[] flags) {
      for (int i = 0; i < count; i++) {
        flags[offset + i] = piece.get(i) != 0;
      }
    } else if (array instanceof float[] floats && width == Short.BYTES) {
      for (int i = 0; i < count; i++) {
        floats[offset + i] = halves().widen(piece.getShort());
      }
    } else {
      new BufferValues(typed(piece)).read(0, array, offset, count);
    }
  }

  private void write(ByteBuffer piece, Object array, int offset, int count) {
    if (array instanceof boolean[] flags) {
      for (int i = 0; i < count; i++) {
        piece.put(i, (byte) (flags[offset + i] ? 1 : 0));
      }
    } else if (array instanceof float[] floats && width == Short.BYTES) {
      for (int i = 0; i < count; i++) {
        piece.putShort(halves().narrow(floats[offset + i]));
      }
    } else {
      new BufferValues(typed(piece)).write(0, array, offset, count);
    }
  }

  private Buffer typed(ByteBuffer piece) {
    return switch (width) {
      case Byte.BYTES -> piece;
      case Short.BYTES -> piece.asShortBuffer();
      case Integer.BYTES -> type() == float.class ? piece.asFloatBuffer() : piece.asIntBuffer();
      default -> type() == double.class ? piece.asDoubleBuffer() : piece.asLongBuffer();
    };
  }

  private HalfFloat halves() {
    return dtype == Dtype.FLOAT16 ? HalfFloat.FLOAT16 : HalfFloat.BFLOAT16;
  }
}
