package org.opwright;

import java.util.ArrayList;
import java.util.List;
import org.opwright.internal.Dtype;
import org.opwright.types.family.TType;

/** One use of an op: a node of a graph, or a call that an eager session has made. */
public abstract sealed class Operation permits GraphOperation, EagerOperation {
  final OpDefinition definition;
  private final ExecutionEnvironment env;
  private final String name;
  private final List<Output<?>> outputs = new ArrayList<>();

  /** Where each of the spec's outputs starts in {@code outputs}, and where the last one ends. */
  private final int[] starts;

  /**
   * {@code values} has a list for each of the spec's outputs, in which null is a value that is yet
   * to be computed. It may itself be null, unless a rule gives the length of a list.
   */
  Operation(ExecutionEnvironment env, String name, Node node, List<List<Value>> values) {
    this.env = env;
    this.name = name;
    this.definition = node.definition;
    this.starts = new int[definition.outputs.size() + 1];
    for (int position = 0; position < definition.outputs.size(); position++) {
      List<Value> known = values == null ? List.of() : values.get(position);
      List<Dtype> dtypes = node.dtypes(definition.outputs.get(position), known.size());
      for (int item = 0; item < dtypes.size(); item++) {
        Value value = item < known.size() ? known.get(item) : null;
        outputs.add(new Output<>(this, outputs.size(), dtypes.get(item), value));
      }
      starts[position + 1] = outputs.size();
    }
  }

  /** Returns the full name, which is unique in a graph. */
  public final String name() {
    return name;
  }

  /** Returns the op's name in its spec. */
  public final String type() {
    return definition.name;
  }

  /** Returns the graph or eager session that this belongs to. */
  public final ExecutionEnvironment env() {
    return env;
  }

  /** Returns the number of outputs, where each item of a list counts. */
  public final int numOutputs() {
    return outputs.size();
  }

  /** Returns an output by its index. The dtype is not checked. */
  @SuppressWarnings("unchecked")
  public final <T extends TType> Output<T> output(int index) {
    return (Output<T>) outputs.get(index);
  }

  /** Returns an output by its name in the spec. The dtype is not checked. */
  public final <T extends TType> Output<T> output(String name) {
    return output(starts[definition.position(definition.outputs, name)]);
  }

  /** Returns the items of an output that is a list. Their dtypes are not checked. */
  @SuppressWarnings("unchecked")
  public final <O extends Operand<?>> List<O> outputList(String name) {
    return (List<O>) List.copyOf(items(definition.position(definition.outputs, name)));
  }

  /** Returns the length of an output that is a list. */
  public final int outputListLength(String name) {
    return outputList(name).size();
  }

  final List<Output<?>> items(int position) {
    return outputs.subList(starts[position], starts[position + 1]);
  }

  /** Returns which of the spec's outputs an output is, or is an item of. */
  final int position(Output<?> output) {
    int position = 0;
    while (starts[position + 1] <= output.index()) {
      position++;
    }
    return position;
  }

  /** Sets the shape of every output. */
  abstract void inferShapes();

  @Override
  public final String toString() {
    return "<" + type() + " '" + name + "'>";
  }
}
