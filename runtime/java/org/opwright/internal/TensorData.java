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
public record TensorData(Dtype dtype, Shape shape, Bytes bytes, byte[][] strings) {
  public static TensorData zeros(Dtype dtype, Shape shape) {
    long count = count(dtype, shape);
    if (dtype == Dtype.STRING) {
      byte[][] strings = new byte[(int) count][];
      Arrays.fill(strings, new byte[0]);
      return new TensorData(dtype, shape, null, strings);
    }
    Bytes bytes = Bytes.zeros(count * dtype.width());
    if (bytes == null) {
      throw tooLarge(dtype, shape, "neither shared memory nor the heap has room for it");
    }
    return new TensorData(dtype, shape, bytes, null);
  }

  /** Returns a tensor's present contents, uncopied, with the caller as one more owner. */
  public static TensorData of(Tensor tensor) {
    return TensorValues.of(tensor).share();
  }

  /** Copies what remains in a buffer, and reads its numbers in the buffer's order. */
  public static TensorData copyOf(Dtype dtype, Shape shape, ByteBuffer buffer) {
    ByteBuffer source = buffer.slice().order(buffer.order());
    if (dtype == Dtype.STRING) {
      return decodeStrings(shape, source);
    }
    checkSize(dtype, shape, count(dtype, shape) * dtype.width(), source.remaining());
    TensorData data = zeros(dtype, shape);
    data.bytes.visit(
        (to, at) -> copy(dtype, source.slice((int) at, to.limit()).order(source.order()), to));
    return data;
  }

  private static void copy(Dtype dtype, ByteBuffer from, ByteBuffer to) {
    switch (dtype.valueWidth()) {
      case Short.BYTES -> to.asShortBuffer().put(from.asShortBuffer());
      case Integer.BYTES -> to.asIntBuffer().put(from.asIntBuffer());
      case Long.BYTES -> to.asLongBuffer().put(from.asLongBuffer());
      default -> to.put(from);
    }
    for (int i = 0; dtype == Dtype.BOOL && i < to.limit(); i++) {
      to.put(i, (byte) (to.get(i) != 0 ? 1 : 0));
    }
  }

  /** The inverse of {@link #encode}. It takes over the bytes. */
  public static TensorData decode(Dtype dtype, Shape shape, Bytes bytes) {
    if (dtype == Dtype.STRING) {
      checkStrings(shape, bytes.size());
      return decodeStrings(shape, bytes.whole());
    }
    checkSize(dtype, shape, count(dtype, shape) * dtype.width(), bytes.size());
    return new TensorData(dtype, shape, bytes, null);
  }

  private static TensorData decodeStrings(Shape shape, ByteBuffer source) {
    int count = (int) count(Dtype.STRING, shape);
    int end = count * Long.BYTES;
    byte[][] strings = new byte[end <= source.limit() ? count : 0][];
    for (int i = 0; i < strings.length; i++) {
      long size = source.getLong();
      if (size < 0 || size > source.limit() - end) {
        throw new IllegalArgumentException("string " + i + " runs past the end of the bytes");
      }
      strings[i] = new byte[(int) size];
      source.get(end, strings[i]);
      end += strings[i].length;
    }
    checkSize(Dtype.STRING, shape, end, source.limit());
    return new TensorData(Dtype.STRING, shape, null, strings);
  }

  private static void checkSize(Dtype dtype, Shape shape, long wanted, long given) {
    if (wanted != given) {
      throw new IllegalArgumentException(
          dtype + " of shape " + shape + " takes " + wanted + " bytes, got " + given);
    }
  }

  private static void checkStrings(Shape shape, long bytes) {
    if (bytes > Bytes.MAX_ARRAY) {
      throw tooLarge(Dtype.STRING, shape, "a tensor of strings holds less than 2 GiB");
    }
  }

  /** Returns the number of elements, and refuses a shape that no tensor can have. */
  static long count(Dtype dtype, Shape shape) {
    if (shape.hasUnknownDimension()) {
      throw new IllegalArgumentException("a tensor needs a known shape, got " + shape);
    }
    try {
      long bytes = Math.multiplyExact(shape.size(), dtype.width());
      if (dtype == Dtype.STRING) {
        checkStrings(shape, bytes);
      }
      return shape.size();
    } catch (ArithmeticException overflow) {
      throw tooLarge(dtype, shape, "its size overflows");
    }
  }

  static IllegalArgumentException tooLarge(Dtype dtype, Shape shape, String reason) {
    return new IllegalArgumentException(dtype + " of shape " + shape + " is too large: " + reason);
  }

  public static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Returns the elements as the protocol has them. The caller must not write to them. */
  public Bytes encode() {
    if (strings == null) {
      return bytes;
    }
    long size = numBytes();
    checkStrings(shape, size);
    ByteBuffer buffer = littleEndian(new byte[(int) size]);
    for (byte[] string : strings) {
      buffer.putLong(string.length);
    }
    for (byte[] string : strings) {
      buffer.put(string);
    }
    return Bytes.wrap(buffer.array());
  }

  public long numBytes() {
    return strings == null
        ? bytes.size()
        : Arrays.stream(strings).mapToLong(string -> Long.BYTES + (long) string.length).sum();
  }

  /** Returns a tensor that shares these contents, and runs an action, if given, when closed. */
  public Tensor toTensor(Runnable onClose) {
    return dtype.tensorOf(new TensorValues(retain(), true, onClose));
  }

  /** Returns a tensor that takes over these contents, which nothing else has. */
  public Tensor intoTensor() {
    return dtype.tensorOf(new TensorValues(this, false, null));
  }

  /** Returns a tensor that takes over these contents, but must copy them to change them. */
  public Tensor intoReadOnlyTensor() {
    return dtype.tensorOf(new TensorValues(this, true, null));
  }

  /** Adds an owner, as {@link Bytes} counts them. */
  public TensorData retain() {
    if (bytes != null) {
      bytes.retain();
    }
    return this;
  }

  public void release() {
    if (bytes != null) {
      bytes.release();
    }
  }

  TensorData copy() {
    if (strings != null) {
      return new TensorData(dtype, shape, null, strings.clone());
    }
    TensorData copy = zeros(dtype, shape);
    copy.bytes.copyFrom(bytes);
    return copy;
  }
}
