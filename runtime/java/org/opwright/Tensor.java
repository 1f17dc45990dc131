package org.opwright;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.opwright.internal.Dtype;
import org.opwright.internal.TensorData;
import org.opwright.internal.TensorFiles;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.Shaped;
import org.opwright.proto.DataType;
import org.opwright.types.family.TType;

/**
 * An array of any rank. Cast it to its class in {@code org.opwright.types} to read and write its
 * elements. They are on the Java heap or, if they are many, in memory that workers share.
 *
 * <p>Two tensors are equal if they have the same dtype, shape and bits.
 *
 * <p>Several threads may read a tensor at once, if none writes to it.
 */
public interface Tensor extends Shaped, AutoCloseable {
  /** Returns a tensor of zeros, or of empty strings. */
  static <T extends TType> T of(Class<T> type, Shape shape) {
    return type.cast(TensorData.zeros(Dtype.of(type), shape).intoTensor());
  }

  /** Returns a tensor that starts as zeros or empty strings, and is then filled by a function. */
  static <T extends TType> T of(Class<T> type, Shape shape, Consumer<T> fill) {
    T tensor = of(type, shape);
    try {
      fill.accept(tensor);
    } catch (RuntimeException failure) {
      tensor.close();
      throw failure;
    }
    return tensor;
  }

  /**
   * Returns a tensor with a copy of the remaining bytes, laid out as {@link #rawData} has them but
   * in the buffer's own {@linkplain ByteBuffer#order() order}. So what {@code putFloat} wrote is
   * what the tensor holds. Note that {@code wrap}, {@code slice} and {@code duplicate} all give a
   * big-endian buffer, whatever the bytes are.
   */
  static <T extends TType> T of(Class<T> type, Shape shape, ByteBuffer rawData) {
    return type.cast(TensorData.copyOf(Dtype.of(type), shape, rawData).intoTensor());
  }

  /**
   * Returns the array in a NumPy {@code .npy} file, without reading or copying it. As a constant or
   * a feed, every worker maps the same file. Writing to the tensor copies it first.
   *
   * <p>The file must not be written to while it is in use. It may be replaced by renaming.
   *
   * @throws IOException if the file cannot be read, or is cut short, or does not hold an array of
   *     numbers or bools that is row-major and little-endian
   * @throws IllegalArgumentException if the array has another dtype
   */
  static <T extends TType> T map(Class<T> type, Path npy) throws IOException {
    Tensor tensor = TensorFiles.mapNpy(npy).intoReadOnlyTensor();
    if (!type.isInstance(tensor)) {
      tensor.close();
      throw new IllegalArgumentException(
          npy + " holds " + Dtype.of(tensor.dataType()) + ", not " + type.getSimpleName());
    }
    return type.cast(tensor);
  }

  /**
   * As {@link #map(Class, Path)}, for bare elements that start at an offset in any file. They are
   * row-major and little-endian.
   */
  static <T extends TType> T map(Class<T> type, Shape shape, Path file, long offset)
      throws IOException {
    return type.cast(TensorFiles.map(Dtype.of(type), shape, file, offset).intoReadOnlyTensor());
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
   *
   * @throws IllegalArgumentException if they take 2 GiB or more
   */
  ByteBuffer rawData();

  /** Returns the size of {@link #rawData}. */
  long numBytes();

  /** Returns what {@link #rawData} does, in tensorflow/java's way. */
  default RawTensor asRawTensor() {
    return new RawTensor(this);
  }

  /**
   * Writes a NumPy {@code .npy} file. It replaces any other in one step, so that a tensor which has
   * mapped that keeps its values. A quantised dtype is saved as its integers.
   *
   * @throws IllegalArgumentException for strings and {@code bfloat16}
   */
  default void save(Path npy) throws IOException {
    TensorFiles.saveNpy(this, npy);
  }

  /**
   * Lets go of the elements, here and in the worker. Memory outside the heap is freed at once,
   * unless a constant or a run still needs it. Using the tensor or a view of it afterwards, in any
   * thread, throws {@link IllegalStateException}. Closing again does nothing.
   */
  @Override
  void close();
}
