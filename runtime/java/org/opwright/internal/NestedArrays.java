package org.opwright.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.ObjIntConsumer;
import org.opwright.Tensor;
import org.opwright.ndarray.Shape;

/** Copies between tensors and Java arrays of any depth. */
public final class NestedArrays {
  private NestedArrays() {}

  /** Returns a tensor of a rectangular array, whose innermost type must suit the dtype. */
  public static <T extends Tensor> T toTensor(Class<T> type, int rank, Object array) {
    long[] sizes = new long[rank];
    Object first = array;
    for (int i = 0; i < rank && first != null; i++) {
      sizes[i] = Array.getLength(first);
      first = sizes[i] > 0 ? Array.get(first, 0) : null;
    }
    TensorData data = TensorData.zeros(Dtype.of(type), Shape.of(sizes));
    forEachRow(array, data.shape(), 0, 0, (row, start) -> put(data, row, start));
    return type.cast(data.toTensor(null));
  }

  /** Returns a tensor's values in a new array of a type that has the tensor's rank. */
  public static <A> A toArray(Class<A> type, Tensor tensor) {
    Object flat = flatFor(type, tensor);
    int[] sizes = Arrays.stream(tensor.shape().asArray()).mapToInt(Math::toIntExact).toArray();
    Object array = Array.newInstance(flat.getClass().getComponentType(), sizes);
    unflatten(flat, tensor.shape(), array);
    return type.cast(array);
  }

  /** Copies a tensor into an array of its shape. */
  public static void fill(Object array, Tensor tensor) {
    unflatten(flatFor(array.getClass(), tensor), tensor.shape(), array);
  }

  /** Copies an array into a tensor of its shape. A ragged one changes nothing. */
  public static void copyTo(Object array, Tensor tensor) {
    Object flat = flatFor(array.getClass(), tensor);
    ObjIntConsumer<Object> copy =
        (row, at) -> System.arraycopy(row, 0, flat, at, Array.getLength(row));
    forEachRow(array, tensor.shape(), 0, 0, copy);
    ((DenseTensor) tensor).copyFromArray(flat);
  }

  /** Returns a tensor's values, if this type of array has its rank and its type of value. */
  private static Object flatFor(Class<?> arrayType, Tensor tensor) {
    Class<?> rowType = arrayType;
    for (int i = 1; i < tensor.rank() && rowType != null; i++) {
      rowType = rowType.getComponentType();
    }
    Object flat = tensor instanceof DenseTensor dense ? dense.toArray() : tensor;
    if (tensor.rank() == 0
        || rowType != flat.getClass()
        || Array.getLength(flat) != tensor.size()) {
      throw new IllegalArgumentException(
          "a %s cannot hold %s of shape %s"
              .formatted(arrayType.getSimpleName(), tensor.dataType(), tensor.shape()));
    }
    return flat;
  }

  private static void unflatten(Object flat, Shape shape, Object array) {
    ObjIntConsumer<Object> copy =
        (row, at) -> System.arraycopy(flat, at, row, 0, Array.getLength(row));
    forEachRow(array, shape, 0, 0, copy);
  }

  /** Passes each innermost array, with the row-major position of its first value. */
  private static void forEachRow(
      Object array, Shape shape, int dimension, int position, ObjIntConsumer<Object> action) {
    int length = Array.getLength(array);
    if (length != shape.get(dimension)) {
      throw new IllegalArgumentException(
          "the array is ragged, or not of shape %s: dimension %s has a size of %s"
              .formatted(shape, dimension, length));
    }
    if (dimension + 1 == shape.numDimensions()) {
      action.accept(array, position * length);
      return;
    }
    for (int i = 0; i < length; i++) {
      forEachRow(((Object[]) array)[i], shape, dimension + 1, position * length + i, action);
    }
  }

  private static void put(TensorData data, Object row, int start) {
    if (row instanceof String[] strings) {
      for (int i = 0; i < strings.length; i++) {
        data.strings()[start + i] = strings[i].getBytes(UTF_8);
      }
      return;
    }
    ByteBuffer rest = TensorData.littleEndian(data.bytes()).position(start * data.dtype().width());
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
