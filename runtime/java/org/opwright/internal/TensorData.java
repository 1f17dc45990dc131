package org.opwright.internal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.opwright.Tensor;
import org.opwright.ndarray.Shape;

/**
 * A tensor's contents. Once two owners share them, nobody writes to them.
 *
 * @param bytes the elements, or null for strings
 * @param strings the elements, or null for any other dtype
 */
public record TensorData(Dtype dtype, Shape shape, byte[] bytes, byte[][] strings) {
  /** The longest array that every JVM can make. */
  public static final int MAX_BYTES = Integer.MAX_VALUE - 8;

  public static TensorData zeros(Dtype dtype, Shape shape) {
    int count = count(dtype, shape);
    if (dtype != Dtype.STRING) {
      return new TensorData(dtype, shape, new byte[count * dtype.width()], null);
    }
    byte[][] strings = new byte[count][];
    Arrays.fill(strings, new byte[0]);
    return new TensorData(dtype, shape, null, strings);
  }

  /** Returns a tensor's contents as they are now, without copying them. */
  public static TensorData of(Tensor tensor) {
    if (tensor instanceof DenseTensor dense) {
      return dense.share();
    }
    throw new IllegalArgumentException("expected a tensor with elements, got " + tensor);
  }

  /** Copies what remains in a buffer, and reads its numbers in the buffer's order. */
  public static TensorData copyOf(Dtype dtype, Shape shape, ByteBuffer source) {
    byte[] bytes = new byte[source.remaining()];
    source.get(source.position(), bytes);
    if (source.order() == ByteOrder.BIG_ENDIAN) {
      // Of strings, only the sizes at the front are numbers.
      int end = Math.min(bytes.length, count(dtype, shape) * dtype.width());
      reverseEach(bytes, end, dtype.isComplex() ? dtype.width() / 2 : dtype.width());
    }
    for (int i = 0; dtype == Dtype.BOOL && i < bytes.length; i++) {
      bytes[i] = (byte) (bytes[i] != 0 ? 1 : 0);
    }
    return decode(dtype, shape, bytes);
  }

  private static void reverseEach(byte[] bytes, int end, int width) {
    ByteBuffer from = ByteBuffer.wrap(bytes);
    ByteBuffer to = littleEndian(bytes);
    for (int at = 0; width > 1 && at <= end - width; at += width) {
      switch (width) {
        case Short.BYTES -> to.putShort(at, from.getShort(at));
        case Integer.BYTES -> to.putInt(at, from.getInt(at));
        default -> to.putLong(at, from.getLong(at));
      }
    }
  }

  /** The inverse of {@link #encode}. It takes over the array. */
  public static TensorData decode(Dtype dtype, Shape shape, byte[] bytes) {
    int count = count(dtype, shape);
    long end = (long) count * dtype.width();
    byte[][] strings = null;
    if (dtype == Dtype.STRING && end <= bytes.length) {
      ByteBuffer sizes = littleEndian(bytes);
      strings = new byte[count][];
      for (int i = 0; i < count; i++) {
        long size = sizes.getLong();
        if (size < 0 || size > bytes.length - end) {
          throw new IllegalArgumentException("string " + i + " runs past the end of the bytes");
        }
        strings[i] = Arrays.copyOfRange(bytes, (int) end, (int) (end + size));
        end += size;
      }
    }
    if (end != bytes.length) {
      throw new IllegalArgumentException(
          dtype + " of shape " + shape + " takes " + end + " bytes, got " + bytes.length);
    }
    return new TensorData(dtype, shape, strings == null ? bytes : null, strings);
  }

  /** Returns the number of elements, and refuses a tensor that no array can hold. */
  public static int count(Dtype dtype, Shape shape) {
    if (shape.hasUnknownDimension()) {
      throw new IllegalArgumentException("a tensor needs a known shape, got " + shape);
    }
    try {
      if (Math.multiplyExact(shape.size(), dtype.width()) <= MAX_BYTES) {
        return (int) shape.size();
      }
    } catch (ArithmeticException overflow) {
      throw tooLarge(dtype, shape);
    }
    throw tooLarge(dtype, shape);
  }

  private static IllegalArgumentException tooLarge(Dtype dtype, Shape shape) {
    return new IllegalArgumentException(
        dtype + " of shape " + shape + " is too large: a tensor in Java holds less than 2 GiB");
  }

  public static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Returns the elements as the protocol has them. The caller must not write to the array. */
  public byte[] encode() {
    if (strings == null) {
      return bytes;
    }
    long size = numBytes();
    if (size > MAX_BYTES) {
      throw tooLarge(dtype, shape);
    }
    ByteBuffer buffer = littleEndian(new byte[(int) size]);
    for (byte[] string : strings) {
      buffer.putLong(string.length);
    }
    for (byte[] string : strings) {
      buffer.put(string);
    }
    return buffer.array();
  }

  public long numBytes() {
    return strings == null
        ? bytes.length
        : Arrays.stream(strings).mapToLong(string -> Long.BYTES + (long) string.length).sum();
  }

  /** Returns a tensor that shares these contents, and runs an action, if given, when closed. */
  public Tensor toTensor(Runnable onClose) {
    return dtype.emptyTensor().adopt(this, onClose);
  }

  TensorData copy() {
    return strings == null
        ? new TensorData(dtype, shape, bytes.clone(), null)
        : new TensorData(dtype, shape, null, strings.clone());
  }
}
