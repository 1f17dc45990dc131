package org.opwright;

import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.opwright.internal.Dtype;
import org.opwright.internal.TensorData;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.Shaped;
import org.opwright.proto.DataType;
import org.opwright.types.family.TType;

/**
 * An array of any rank, on the Java heap. Cast it to its class in {@code org.opwright.types} to
 * read and write its elements. It holds less than 2 GiB.
 *
 * <p>Two tensors are equal if they have the same dtype, shape and bits.
 *
 * <p>Several threads may read a tensor at once, if none writes to it.
 */
public interface Tensor extends Shaped, AutoCloseable {
  /** Returns a tensor of zeros, or of empty strings. */
  static <T extends TType> T of(Class<T> type, Shape shape) {
    return type.cast(TensorData.zeros(Dtype.of(type), shape).toTensor(null));
  }

  /** Returns a tensor that starts as zeros or empty strings, and is then filled by a function. */
  static <T extends TType> T of(Class<T> type, Shape shape, Consumer<T> fill) {
    T tensor = of(type, shape);
    fill.accept(tensor);
    return tensor;
  }

  /**
   * Returns a tensor with a copy of the remaining bytes, laid out as {@link #rawData} has them but
   * in the buffer's own {@linkplain ByteBuffer#order() order}. So what {@code putFloat} wrote is
   * what the tensor holds. Note that {@code wrap}, {@code slice} and {@code duplicate} all give a
   * big-endian buffer, whatever the bytes are.
   */
  static <T extends TType> T of(Class<T> type, Shape shape, ByteBuffer rawData) {
    return type.cast(TensorData.copyOf(Dtype.of(type), shape, rawData).toTensor(null));
  }

  /** Returns the type of the elements. */
  DataType dataType();

  /** Returns the class that stands for {@link #dataType}. */
  default Class<? extends TType> type() {
    return Dtype.of(dataType()).tensorClass();
  }

  /**
   * Returns the elements, row-major, in a read-only buffer that later writes do not change. Its
   * order is little-endian. Strings are every element's size in 8 bytes, then all their bytes.
   */
  ByteBuffer rawData();

  /** Returns the size of {@link #rawData}. */
  long numBytes();

  /** Lets go of the elements, here and in the worker. Closing again does nothing. */
  @Override
  void close();
}
