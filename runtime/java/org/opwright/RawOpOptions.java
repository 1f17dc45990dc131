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
