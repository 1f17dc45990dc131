package org.opwright;

import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.opwright.internal.Dtype;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TType;

/**
 * Operations that a {@link Session} runs later. Building a graph needs no worker, but to count a
 * list whose length is a rule's value. Several threads may build and run one at once.
 */
public final class Graph extends ExecutionEnvironment {
  static final OpDefinition PLACEHOLDER =
      OpLibrary.BUILT_IN
          .define("Placeholder")
          .attr("dtype")
          .attr("shape")
          .output("output", "dtype")
          .build();

  private final Map<String, GraphOperation> operations = new LinkedHashMap<>();

  /** Every name that is taken, with the last suffix that it was given. */
  private final Map<String, Integer> suffixes = new HashMap<>();

  /** Makes a graph that runs on the default worker. */
  public Graph() {
    this(Worker.getDefault());
  }

  /** Makes a graph that runs on this worker. Closing the graph leaves the worker open. */
  public Graph(Worker worker) {
    super(worker);
  }

  /** Returns the operation with this full name, or null. */
  public synchronized GraphOperation operation(String name) {
    return operations.get(name);
  }

  /** Returns the operation with this full name, or throws {@link InvalidArgumentException}. */
  public GraphOperation operationOrThrow(String name) {
    return found(operation(name), name);
  }

  /** Returns the operations so far, in the order in which they were added. */
  public synchronized Iterator<GraphOperation> operations() {
    return List.copyOf(operations.values()).iterator();
  }

  /** Returns the output written {@code name:index}, or just {@code name} for index 0; or null. */
  public <T extends TType> Output<T> output(String name) {
    int colon = name.lastIndexOf(':');
    GraphOperation operation = operation(colon < 0 ? name : name.substring(0, colon));
    String index = colon < 0 ? "0" : name.substring(colon + 1);
    boolean exists =
        operation != null
            && index.matches("[0-9]{1,9}")
            && Integer.parseInt(index) < operation.numOutputs();
    return exists ? operation.output(Integer.parseInt(index)) : null;
  }

  /** Returns what {@link #output} does, or throws {@link InvalidArgumentException}. */
  public <T extends TType> Output<T> outputOrThrow(String name) {
    return found(output(name), name);
  }

  @Override
  public synchronized String uniqueName(String name) {
    String unique = name;
    while (suffixes.putIfAbsent(unique, 0) != null) {
      unique = name + "_" + suffixes.merge(name, 1, Integer::sum);
    }
    return unique;
  }

  @Override
  public Operation addPlaceholder(String name, Class<? extends TType> type, Shape shape) {
    checkOpen();
    Dtype dtype = type == TType.class ? Dtype.UNKNOWN : Dtype.of(type);
    Node node = new Node(PLACEHOLDER, Map.of("dtype", dtype, "shape", shape));
    synchronized (this) {
      Operation placeholder = add(name, node);
      placeholder.output(0).shape = shape;
      return placeholder;
    }
  }

  @Override
  Operation add(String name, Node node) {
    worker.expect(node.definition.library);
    if (node.definition.outputs.stream().noneMatch(node::hasRuledLength)) {
      return add(name, node, null);
    }
    List<Integer> lengths = Inference.lengths(this, node);
    return add(name, node, lengths.stream().map(n -> Collections.<Value>nCopies(n, null)).toList());
  }

  @Override
  synchronized Operation add(String name, Node node, List<List<Value>> values) {
    GraphOperation operation =
        new GraphOperation(this, operations.size(), uniqueName(name), node, values);
    operations.put(operation.name(), operation);
    return operation;
  }

  private static <V> V found(V value, String name) {
    if (value == null) {
      throw new InvalidArgumentException("the graph has nothing called '" + name + "'");
    }
    return value;
  }
}
