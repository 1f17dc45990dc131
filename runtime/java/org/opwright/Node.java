package org.opwright;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.opwright.OpDefinition.Argument;
import org.opwright.internal.Dtype;

/** An op with its arguments, and the dtypes and lengths that follow from them. */
final class Node {
  private static final int MAX_LIST_LENGTH = 1 << 20;

  final OpDefinition definition;

  /** An input that is no list has one item, and one that is absent has no entry. */
  final Map<String, List<Output<?>>> inputs;

  /** These go to the worker, which works out those that the inputs imply. */
  final Map<String, Object> sentAttrs;

  final OperationAttributeInspector attributes;

  /** What must run first, although this reads none of its outputs. */
  final List<Operation> controlInputs;

  Node(OpDefinition definition, Map<String, Object> attrs) {
    this(definition, Map.of(), attrs, List.of());
  }

  Node(
      OpDefinition definition,
      Map<String, List<Output<?>>> inputs,
      Map<String, Object> attrs,
      List<Operation> controlInputs) {
    this.definition = definition;
    this.controlInputs = List.copyOf(controlInputs);
    this.inputs = Map.copyOf(inputs);
    this.sentAttrs = new HashMap<>(definition.sentDefaults);
    this.sentAttrs.putAll(attrs);
    Map<String, Object> values = implied();
    attrs.forEach(values::putIfAbsent);
    this.attributes = new OperationAttributeInspector(definition, values);
  }

  private Map<String, Object> implied() {
    Map<String, Object> values = new HashMap<>();
    for (Argument input : definition.inputs) {
      List<Output<?>> items = inputs.get(input.name);
      if (items == null) {
        continue;
      }
      if (input.length != null) {
        values.putIfAbsent(input.length, (long) items.size());
      }
      List<Dtype> dtypes =
          items.stream().map(item -> input.derived ? Dtype.UNKNOWN : item.dtype()).toList();
      if (isVariable(input) && input.mixed) {
        values.putIfAbsent(input.type, dtypes);
      } else if (isVariable(input)) {
        for (Dtype dtype : dtypes) {
          values.merge(input.type, dtype, (old, now) -> old == Dtype.UNKNOWN ? now : old);
        }
      }
    }
    return values;
  }

  private boolean isVariable(Argument argument) {
    return !argument.opaque && definition.defaults.containsKey(argument.type);
  }

  /** Returns the names of the inputs that are plain numbers, and so may give way to a tensor. */
  List<String> literals(Predicate<Output<?>> isFed) {
    List<String> names = new ArrayList<>(0);
    for (Argument input : definition.inputs) {
      List<Output<?>> items = input.weak ? inputs.get(input.name) : null;
      if (items != null && items.get(0).isLiteral() && !isFed.test(items.get(0))) {
        names.add(input.name);
      }
    }
    return names;
  }

  /** Tells whether an output is a list whose length is a rule's value, and no attr's. */
  boolean hasRuledLength(Argument output) {
    return output.length != null && !definition.defaults.containsKey(output.length);
  }

  /** Returns the dtype of each tensor that an output stands for. */
  List<Dtype> dtypes(Argument output, int ruledLength) {
    Object type = isVariable(output) ? attributes.get(output.type) : Dtype.named(output.type);
    if (type instanceof List<?> items) {
      List<Dtype> dtypes = new ArrayList<>();
      items.forEach(item -> dtypes.add((Dtype) item));
      return dtypes;
    }
    boolean isUnknown = type == null || output.derived;
    Dtype dtype = output.opaque ? Dtype.OPAQUE : isUnknown ? Dtype.UNKNOWN : (Dtype) type;
    int length = !output.list ? 1 : hasRuledLength(output) ? ruledLength : length(output);
    return Collections.nCopies(length, dtype);
  }

  private int length(Argument output) {
    Long length = output.length == null ? null : attributes.getAttrInt(output.length);
    if (length != null && length > MAX_LIST_LENGTH) {
      throw new InvalidArgumentException(
          "%s: %s is %s, but a list in Java holds at most %s outputs"
              .formatted(definition.name, output.length, length, MAX_LIST_LENGTH));
    }
    // The worker refuses a negative length, in the words that Python uses.
    return length == null ? 0 : (int) Math.max(length, 0);
  }
}
