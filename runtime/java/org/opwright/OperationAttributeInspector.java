package org.opwright;

import java.lang.reflect.Array;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.opwright.internal.Dtype;
import org.opwright.internal.TensorData;
import org.opwright.ndarray.Shape;
import org.opwright.proto.DataType;

/**
 * An operation's attrs by their names in the spec: those that were given, those that the inputs
 * imply, and the defaults. Each getter returns null for an attr that is absent.
 */
public final class OperationAttributeInspector {
  /** Stands for an attr that is absent although it has a default. */
  static final Object ABSENT = new Object();

  private static final int MAX_DEPTH = 64;

  private final OpDefinition definition;
  private final Map<String, Object> values;

  OperationAttributeInspector(OpDefinition definition, Map<String, Object> values) {
    this.definition = definition;
    this.values = values;
  }

  /** Returns the immutable form in which an operation keeps an attr's value. */
  static Object frozen(Object value) {
    Objects.requireNonNull(value, "an attr's value is null");
    if (value instanceof List<?> items) {
      return items.stream().map(OperationAttributeInspector::frozen).toList();
    }
    if (value instanceof Float number) {
      // Kernels get a double, and whoever writes 0.1f means 0.1.
      return Double.valueOf(number.toString());
    }
    if (value instanceof Class<?> type) {
      return Dtype.of(type);
    }
    return value instanceof Tensor tensor ? TensorData.of(tensor) : value;
  }

  /** Returns a number, or several, with each that is not a {@code Float} made a {@code Double}. */
  static Object floating(Object value) {
    if (value instanceof Object[] array) {
      return floating(Arrays.asList(array));
    }
    if (value instanceof Iterable<?> items) {
      List<Object> numbers = new ArrayList<>();
      items.forEach(item -> numbers.add(floating(item)));
      return numbers;
    }
    if (value instanceof Number number && !(value instanceof Float)) {
      return number.doubleValue();
    }
    return value;
  }

  /** Returns a {@code value} attr with lists for arrays, and the widest class for each number. */
  static Object free(String name, Object value) {
    return free(name, value, 0);
  }

  private static Object free(String name, Object value, int depth) {
    if (value instanceof Byte || value instanceof Short || value instanceof Integer) {
      return ((Number) value).longValue();
    }
    if (value instanceof Long || value instanceof BigInteger || value instanceof Boolean) {
      return value;
    }
    if (value instanceof Number) {
      return floating(value);
    }
    if (value instanceof CharSequence text) {
      return text.toString();
    }
    if (value != null && value.getClass().isArray()) {
      IntStream places = IntStream.range(0, Array.getLength(value));
      return free(name, places.mapToObj(i -> Array.get(value, i)).toList(), depth);
    }
    if (value instanceof Iterable<?> items && depth < MAX_DEPTH) {
      List<Object> copy = new ArrayList<>();
      items.forEach(item -> copy.add(free(name, item, depth + 1)));
      return copy;
    }
    throw new InvalidArgumentException(
        "%s must be a number, a bool, a string or lists of them nested at most %s deep, not %s"
            .formatted(name, MAX_DEPTH, value == null ? null : value.getClass().getName()));
  }

  /** Returns these attrs, with the type variables as the worker has bound them. */
  OperationAttributeInspector with(Map<String, Object> variables) {
    Map<String, Object> all = new HashMap<>(values);
    all.putAll(variables);
    return new OperationAttributeInspector(definition, all);
  }

  Object get(String name) {
    if (!definition.defaults.containsKey(name)) {
      throw new IllegalArgumentException(definition.name + " has no attr '" + name + "'");
    }
    Object value = values.getOrDefault(name, definition.defaults.get(name));
    return value == ABSENT ? null : value;
  }

  private <V, R> R one(String name, Class<V> type, Function<V, R> convert) {
    Object value = get(name);
    return value == null ? null : convert.apply(type.cast(value));
  }

  private <V, R> R list(String name, Class<V> type, Function<List<V>, R> convert) {
    Object value = get(name);
    List<?> items = Reply.items(value); // One item may stand for a list.
    return value == null ? null : convert.apply(items.stream().map(type::cast).toList());
  }

  /** Returns an {@code int} attr. */
  public Long getAttrInt(String name) {
    return (Long) get(name);
  }

  /** Returns a {@code float} attr, rounded to 32 bits. */
  public Float getAttrFloat(String name) {
    return one(name, Double.class, Double::floatValue);
  }

  /** Returns a {@code float} attr as the kernel gets it. */
  public Double getAttrDouble(String name) {
    return (Double) get(name);
  }

  /** Returns a {@code bool} attr. */
  public Boolean getAttrBool(String name) {
    return (Boolean) get(name);
  }

  /** Returns a {@code string} attr. */
  public String getAttrString(String name) {
    return (String) get(name);
  }

  /** Returns a {@code dtype} attr. */
  public DataType getAttrType(String name) {
    return one(name, Dtype.class, Dtype::dataType);
  }

  /** Returns a {@code shape} attr. */
  public Shape getAttrShape(String name) {
    return (Shape) get(name);
  }

  /** Returns a {@code tensor} attr, as a new tensor. */
  public Tensor getAttrTensor(String name) {
    return one(name, TensorData.class, data -> data.toTensor(null));
  }

  /** Returns a {@code value} attr: a Long, a Double, a Boolean, a String, or a List of values. */
  public Object getAttrValue(String name) {
    return get(name);
  }

  /** Returns a {@code list(int)} attr. */
  public long[] getAttrIntList(String name) {
    return list(name, Long.class, items -> items.stream().mapToLong(item -> item).toArray());
  }

  /** Returns a {@code list(float)} attr, rounded to 32 bits. */
  public float[] getAttrFloatList(String name) {
    return list(name, Double.class, OperationAttributeInspector::floats);
  }

  /** Returns a {@code list(float)} attr as the kernel gets it. */
  public double[] getAttrDoubleList(String name) {
    return list(name, Double.class, items -> items.stream().mapToDouble(item -> item).toArray());
  }

  /** Returns a {@code list(bool)} attr. */
  public boolean[] getAttrBoolList(String name) {
    return list(name, Boolean.class, OperationAttributeInspector::booleans);
  }

  /** Returns a {@code list(string)} attr. */
  public String[] getAttrStringList(String name) {
    return list(name, String.class, items -> items.toArray(String[]::new));
  }

  /** Returns a {@code list(dtype)} attr. */
  public DataType[] getAttrTypeList(String name) {
    return list(
        name, Dtype.class, items -> items.stream().map(Dtype::dataType).toArray(DataType[]::new));
  }

  /** Returns a {@code list(shape)} attr. */
  public Shape[] getAttrShapeList(String name) {
    return list(name, Shape.class, items -> items.toArray(Shape[]::new));
  }

  /** Returns a {@code list(tensor)} attr, as new tensors. */
  public Tensor[] getAttrTensorList(String name) {
    return list(
        name,
        TensorData.class,
        items -> items.stream().map(data -> data.toTensor(null)).toArray(Tensor[]::new));
  }

  private static float[] floats(List<Double> items) {
    float[] array = new float[items.size()];
    for (int i = 0; i < array.length; i++) {
      array[i] = items.get(i).floatValue();
    }
    return array;
  }

  private static boolean[] booleans(List<Boolean> items) {
    boolean[] array = new boolean[items.size()];
    for (int i = 0; i < array.length; i++) {
      array[i] = items.get(i);
    }
    return array;
  }
}
