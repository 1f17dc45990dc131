package org.opwright;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.opwright.internal.Dtype;
import org.opwright.internal.TensorData;

/**
 * One run of a graph, as it was when it was asked for. Another thread may send it later, so it owns
 * what is fed until it is closed.
 */
final class GraphRun implements AutoCloseable {
  private final Graph graph;
  private final List<GraphOperation> operations;
  private final List<Output<?>> fetches;
  private final List<String> names;

  /** A {@link Value} or {@link TensorData} for each feed. */
  private final Map<Output<?>, Object> fed = new HashMap<>();

  GraphRun(
      Graph graph,
      List<GraphOperation> operations,
      Map<Output<?>, Tensor> feeds,
      List<Output<?>> fetches,
      List<String> names) {
    this.graph = graph;
    this.operations = operations;
    this.fetches = List.copyOf(fetches);
    this.names = List.copyOf(names);
    feeds.forEach(
        (output, tensor) ->
            fed.put(
                output,
                tensor instanceof OpaqueTensor opaque ? opaque.value() : TensorData.of(tensor)));
  }

  @Override
  public void close() {
    for (Object source : fed.values()) {
      if (source instanceof TensorData data) {
        data.release();
      }
    }
  }

  /** Tells whether Java has every result. With no op, no package need have a worker to start. */
  boolean isTrivial() {
    return operations.isEmpty() && fetches.stream().map(this::contents).allMatch(Objects::nonNull);
  }

  Result inJava() {
    List<Tensor> tensors = fetches.stream().map(x -> contents(x).toTensor(null)).toList();
    return new Result(fetches, names, tensors);
  }

  Call<Result> call() {
    return new Call<>(slot(), this::ask, reply -> new Result(fetches, names, reply.tensors(graph)));
  }

  Call<Void> warmUp() {
    return new Call<>(
        slot(),
        this::ask,
        reply -> {
          new Result(fetches, names, reply.tensors(graph)).close();
          return null;
        });
  }

  /** An opaque value that outlasts the run ties it to the process that has all of those. */
  private int slot() {
    if (graph.worker.pool().settings.processes() == 1) {
      return Call.ANY;
    }
    for (Output<?> fetch : fetches) {
      if (fetch.dtype() == Dtype.OPAQUE || isOpaqueValue(fetch)) {
        return Call.FIRST;
      }
    }
    for (GraphOperation operation : operations) {
      for (List<Output<?>> items : operation.node.inputs.values()) {
        for (Output<?> input : items) {
          if (isOpaqueValue(input)) {
            return Call.FIRST;
          }
        }
      }
    }
    return Call.ANY;
  }

  private boolean isOpaqueValue(Output<?> output) {
    return source(output) instanceof Value value && value.dtype == Dtype.OPAQUE;
  }

  private void ask(Request request) {
    graph.checkOpen(); // Or its constants would be stored again, and never freed.
    request.put("do", "run");
    request.setFed(fed::containsKey);
    request.putNodes(operations, output -> operand(request, output));
    request.put("fetch", fetches.stream().map(output -> operand(request, output)).toList());
  }

  private Object source(Output<?> output) {
    return fed.getOrDefault(output, output.value);
  }

  private TensorData contents(Output<?> output) {
    return source(output) instanceof Value value ? value.copy() : (TensorData) source(output);
  }

  private Object operand(Request request, Output<?> output) {
    Object source = source(output);
    if (source instanceof TensorData data) {
      return request.tensor(data);
    }
    return source instanceof Value value
        ? value.operand(request)
        : ((GraphOperation) output.op()).operand(output);
  }
}
