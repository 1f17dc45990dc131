package org.opwright;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TType;

/** A node of a graph. An op's {@code Inputs} class is the typed way to read it. */
public final class GraphOperation extends Operation {
  /** Greater than that of every operation that must run before this one. */
  final int id;

  final Node node;

  /** Null while the worker has more to say of the dtypes. */
  private volatile OperationAttributeInspector attributes;

  GraphOperation(Graph graph, int id, String name, Node node, List<List<Value>> values) {
    super(graph, name, node, values);
    this.id = id;
    this.node = node;
    boolean waits =
        definition.derivesDtypes
            || node.inputs.values().stream().flatMap(List::stream).anyMatch(Output::awaitsDtype);
    this.attributes = waits ? null : node.attributes;
  }

  /** Returns the attrs. */
  public OperationAttributeInspector attributes() {
    if (awaitsDtypes()) {
      Inference.dtypes(this);
    }
    return attributes;
  }

  boolean awaitsDtypes() {
    return attributes == null;
  }

  void settle(Map<String, Object> variables) {
    attributes = node.attributes.with(variables);
  }

  /** Returns every input that is present, in the spec's order, where each item of a list counts. */
  public List<Operand<?>> inputs() {
    List<Operand<?>> inputs = new ArrayList<>();
    definition.inputs.forEach(x -> inputs.addAll(node.inputs.getOrDefault(x.name, List.of())));
    return inputs;
  }

  /** Returns an input by its name in the spec, or null if it is absent. */
  public <T extends TType> Output<T> input(String name) {
    List<Output<T>> items = inputList(name);
    return items == null ? null : items.get(0);
  }

  /** Returns the items of an input that is a list, or null if it is absent. */
  @SuppressWarnings("unchecked")
  public <O extends Operand<?>> List<O> inputList(String name) {
    definition.position(definition.inputs, name);
    return (List<O>) node.inputs.get(name);
  }

  /** Returns the operations that give this one's inputs, but for the inputs that are known. */
  Stream<GraphOperation> sources(Predicate<Output<?>> known) {
    return node.inputs.values().stream()
        .flatMap(List::stream)
        .filter(known.negate())
        .map(input -> (GraphOperation) input.op());
  }

  /** Returns the roots and all that comes before them, in an order that can run. */
  static List<GraphOperation> needed(
      Collection<GraphOperation> roots, Function<GraphOperation, Stream<GraphOperation>> before) {
    Set<GraphOperation> seen = new HashSet<>(roots);
    Deque<GraphOperation> unvisited = new ArrayDeque<>(seen);
    while (!unvisited.isEmpty()) {
      before.apply(unvisited.pop()).filter(seen::add).forEach(unvisited::push);
    }
    List<GraphOperation> ordered = new ArrayList<>(seen);
    ordered.sort(Comparator.comparingInt(operation -> operation.id));
    return ordered;
  }

  /** Returns the operand that stands for one of the outputs, later in the same request. */
  Map<String, Object> operand(Output<?> output) {
    int position = position(output);
    if (!definition.outputs.get(position).list) {
      return Map.of("node", id, "output", position);
    }
    int item = output.index() - items(position).get(0).index();
    return Map.of("node", id, "output", position, "item", item);
  }

  @Override
  void inferShapes() {
    env().checkOpen();
    List<GraphOperation> unknown =
        needed(List.of(this), operation -> operation.sources(input -> input.shape != null));
    env().worker.exchange(
        request -> {
          request.put("do", "shapes");
          request.putNodes(unknown, input -> shapeOperand(request, input));
        },
        reply -> {
          for (int i = 0; i < unknown.size(); i++) {
            unknown.get(i).setShapes((List<?>) reply.list("nodes").get(i));
          }
          return null;
        });
  }

  static Object shapeOperand(Request request, Output<?> input) {
    Shape shape = input.shape;
    if (shape == null) {
      return ((GraphOperation) input.op()).operand(input);
    }
    // Rules read the values of scalars and vectors only.
    return input.value != null && shape.numDimensions() <= 1
        ? input.value.operand(request)
        : Map.of("shape", request.attr(shape));
  }

  private void setShapes(List<?> entries) {
    for (int position = 0; position < definition.outputs.size(); position++) {
      List<?> described = Reply.items(entries.get(position));
      List<Output<?>> items = items(position);
      for (int item = 0; item < items.size(); item++) {
        Map<?, ?> entry = item < described.size() ? (Map<?, ?>) described.get(item) : Map.of();
        items.get(item).shape = Reply.shape(entry);
      }
    }
  }
}
