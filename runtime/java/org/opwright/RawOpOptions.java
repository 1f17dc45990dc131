package org.opwright;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The base of every {@code Options} class, which holds optional inputs and attrs. */
public abstract class RawOpOptions {
  final Map<String, Object> values = new LinkedHashMap<>();

  /** Makes options with nothing set. */
  protected RawOpOptions() {}

  /** Sets a {@code float} attr, or a list of them, from any kind of {@code Number}. */
  protected final void setFloat(String name, Object value) {
    set(name, OperationAttributeInspector.floating(value));
  }

  /** Sets a {@code value} attr to a number, a bool, a string, or nested lists or arrays of them. */
  protected final void setValue(String name, Object value) {
    set(name, value == null ? null : OperationAttributeInspector.free(name, value));
  }

  /** Makes an attr absent, although it has a default, if it has just been unset. */
  protected final void absentIfUnset(String name) {
    values.putIfAbsent(name, OperationAttributeInspector.ABSENT);
  }

  /** Sets an input or attr by its name in the spec. Null unsets it. */
  protected final void set(String name, Object value) {
    if (value == null) {
      values.remove(name);
    } else if (value instanceof Object[] array) {
      set(name, Arrays.asList(array));
    } else if (value instanceof Iterable<?> items) {
      List<Object> copy = new ArrayList<>();
      items.forEach(copy::add);
      values.put(name, copy);
    } else {
      values.put(name, value);
    }
  }
}
