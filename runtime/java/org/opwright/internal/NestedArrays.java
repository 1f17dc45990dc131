package org.opwright.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.ObjLongConsumer;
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
    return type.cast(data.intoTensor());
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
    ObjLongConsumer<Object> copy =
        (row, at) -> System.arraycopy(row, 0, flat, (int) at, Array.getLength(row));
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
    ObjLongConsumer<Object> copy =
        (row, at) -> System.arraycopy(flat, (int) at, row, 0, Array.getLength(row));
    forEachRow(array, shape, 0, 0, copy);
  }

  /** Passes each innermost array, with the row-major position of its first value. */
  private static void forEachRow(
      Object array, Shape shape, int dimension, long position, ObjLongConsumer<Object> action) {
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

  private static void put(TensorData data, Object row, long start) {
    int length = Array.getLength(row);
    if (row instanceof String[] strings) {
      for (int i = 0; i < length; i++) {
        data.strings()[(int) start + i] = strings[i].getBytes(UTF_8);
      }
      return;
    }
    int width = data.dtype().width();
    // A row may lie across chunks.
    for (int done = 0, count; done < length; done += count) {
      long at = (start + done) * width;
      ByteBuffer rest = data.bytes().around(at).duplicate().order(ByteOrder.LITTLE_ENDIAN);
      count = Math.min(length - done, rest.position(Bytes.within(at)).remaining() / width);
      switch (data.dtype()) {
        case UINT8 -> rest.put((byte[]) row, done, count);
        case INT32 -> rest.asIntBuffer().put((int[]) row, done, count);
        case INT64 -> rest.asLongBuffer().put((long[]) row, done, count);
        case FLOAT32 -> rest.asFloatBuffer().put((float[]) row, done, count);
        case FLOAT64 -> rest.asDoubleBuffer().put((double[]) row, done, count);
        default -> {
          for (int i = done; i < done + count; i++) {
            rest.put((byte) (((boolean[]) row)[i] ? 1 : 0));
          }
        }
      }
    }
  }
}
