package org.opwright.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import org.opwright.Tensor;
import org.opwright.ndarray.Shape;

/** Copies Java arrays of any depth into tensors. */
public final class NestedArrays {
  private final TensorData data;
  private int filled;

  private NestedArrays(TensorData data) {
    this.data = data;
  }

  /** Returns a tensor of a rectangular array, whose innermost type must suit the dtype. */
  public static Tensor toTensor(Dtype dtype, int rank, Object array) {
    long[] sizes = new long[rank];
    Object first = array;
    for (int i = 0; i < rank && first != null; i++) {
      sizes[i] = Array.getLength(first);
      first = sizes[i] > 0 ? Array.get(first, 0) : null;
    }
    NestedArrays copy = new NestedArrays(TensorData.zeros(dtype, Shape.of(sizes)));
    copy.append(array, 0);
    return copy.data.toTensor(null);
  }

  private void append(Object array, int dimension) {
    int length = Array.getLength(array);
    if (length != data.shape().get(dimension)) {
      throw new IllegalArgumentException(
          "the array is ragged: dimension %s has sizes %s and %s"
              .formatted(dimension, data.shape().get(dimension), length));
    }
    if (dimension + 1 < data.shape().numDimensions()) {
      for (Object item : (Object[]) array) {
        append(item, dimension + 1);
      }
    } else {
      appendRow(array);
      filled += length;
    }
  }

  private void appendRow(Object row) {
    if (row instanceof String[] strings) {
      for (int i = 0; i < strings.length; i++) {
        data.strings()[filled + i] = strings[i].getBytes(UTF_8);
      }
      return;
    }
    ByteBuffer rest = TensorData.littleEndian(data.bytes()).position(filled * data.dtype().width());
    switch (data.dtype()) {
      case UINT8 -> rest.put((byte[]) row);
      case INT32 -> rest.asIntBuffer().put((int[]) row);
      case INT64 -> rest.asLongBuffer().put((long[]) row);
      case FLOAT32 -> rest.asFloatBuffer().put((float[]) row);
      case FLOAT64 -> rest.asDoubleBuffer().put((double[]) row);
      default -> {
        for (boolean value : (boolean[]) row) {
          rest.put((byte) (value ? 1 : 0));
        }
      }
    }
  }
}
