package org.opwright.internal;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.function.ObjLongConsumer;
import org.opwright.Tensor;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.Shaped;
import org.opwright.types.family.TType;

/** Copies between arrays with a shape and Java arrays of any depth. */
public final class NestedArrays {
  private NestedArrays() {}

  /** Returns the shape of a Java array, going by the first item at each depth. */
  public static Shape shapeOf(Object array) {
    Shape shape = Shape.scalar();
    Object first = array;
    for (Class<?> type = array.getClass(); type.isArray(); type = type.getComponentType()) {
      int length = first == null ? 0 : Array.getLength(first);
      shape = shape.append(length);
      first = length > 0 && first instanceof Object[] items ? items[0] : null;
    }
    return shape;
  }

  /** Returns a tensor of a rectangular array, whose innermost type must suit the dtype. */
  public static <T extends TType> T toTensor(Class<T> type, Object array) {
    return Tensor.of(type, shapeOf(array), tensor -> copyTo(array, tensor));
  }

  /** Returns the values in a new Java array of a type that has their rank. */
  public static <A> A toArray(Class<A> type, Shaped source) {
    Values values = valuesFor(type, source);
    int[] sizes = Arrays.stream(source.shape().asArray()).mapToInt(Values::arrayLength).toArray();
    Object array = Array.newInstance(values.type(), sizes);
    fill(array, source);
    return type.cast(array);
  }

  /** Copies the values into a Java array of their shape. */
  public static void fill(Object array, Shaped source) {
    Values values = valuesFor(array.getClass(), source);
    forEachRow(
        array, source.shape(), 0, 0, (row, at) -> values.read(at, row, 0, Array.getLength(row)));
  }

  /** Sets the values from a Java array of their shape. A ragged one changes nothing. */
  public static void copyTo(Object array, Shaped target) {
    Values values = valuesFor(array.getClass(), target);
    forEachRow(array, target.shape(), 0, 0, (row, at) -> {});
    forEachRow(
        array, target.shape(), 0, 0, (row, at) -> values.write(at, row, 0, Array.getLength(row)));
  }

  /** Returns the values, if this type of Java array has their rank and their type. */
  private static Values valuesFor(Class<?> arrayType, Shaped shaped) {
    if (!(shaped instanceof ArrayBase array)) {
      throw new IllegalArgumentException("expected an array with elements, got " + shaped);
    }
    Class<?> wanted = array.values.type();
    for (int i = 0; i < shaped.rank(); i++) {
      wanted = wanted.arrayType();
    }
    if (shaped.rank() == 0 || wanted != arrayType || array.values.size() != shaped.size()) {
      throw new IllegalArgumentException(
          "a " + arrayType.getSimpleName() + " cannot hold " + array.describe());
    }
    return array.values;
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
}
