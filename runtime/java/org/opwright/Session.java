package org.opwright;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.opwright.internal.Dtype;
import org.opwright.internal.TensorData;
import org.opwright.ndarray.Shape;
import org.opwright.op.Op;

/**
 * Runs parts of a graph. Several threads may use one session, each with a {@link Runner} of its
 * own. Their runs take turns on the graph's worker.
 */
public final class Session implements AutoCloseable {
  private final Graph graph;
  private volatile boolean closed;

  /** Makes a session, which also sees operations that the graph gains later. */
  public Session(Graph graph) {
    graph.checkOpen();
    this.graph = graph;
  }

  /** Returns the graph. */
  public Graph graph() {
    return graph;
  }

  /** Starts to describe a run. */
  public Runner runner() {
    checkOpen();
    return new Runner();
  }

  /** Runs an op for its effects. */
  public void run(Op op) {
    runner().addTarget(op).run().close();
  }

  /** Runs the operation of this name for its effects. */
  public void run(String name) {
    runner().addTarget(name).run().close();
  }

  /** Refuses further runs. Constants stay in the worker until the graph is closed. */
  @Override
  public void close() {
    closed = true;
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("the session is closed");
    }
    graph.checkOpen();
  }

  /** What one run feeds and fetches. Outputs are named as {@link Graph#output} takes them. */
  public final class Runner {
    private final Map<Output<?>, Tensor> feeds = new HashMap<>();
    private final List<Output<?>> fetches = new ArrayList<>();
    private final List<String> fetchNames = new ArrayList<>();
    private final List<GraphOperation> targets = new ArrayList<>();

    private Runner() {}

    /** Uses a tensor in place of a placeholder, or of any other output. It is sent at each run. */
    public Runner feed(Operand<?> operand, Tensor tensor) {
      Output<?> output = operand.asOutput();
      own(output.op());
      Dtype dtype = Dtype.of(Objects.requireNonNull(tensor, "tensor").dataType());
      if (output.dtype() != Dtype.UNKNOWN && output.dtype() != dtype) {
        throw new InvalidArgumentException(
            output.name() + " is " + output.dtype() + ", but is fed " + dtype);
      }
      Shape shape = output.op().definition == Graph.PLACEHOLDER ? output.shape : Shape.unknown();
      if (!shape.isCompatibleWith(tensor.shape())) {
        throw new InvalidArgumentException(
            output.name() + " has shape " + shape + ", but is fed " + tensor.shape());
      }
      feeds.put(output, tensor);
      return this;
    }

    /** Feeds an output by its name. */
    public Runner feed(String name, Tensor tensor) {
      return feed(graph.outputOrThrow(name), tensor);
    }

    /** Feeds an output by its operation's name and its index. */
    public Runner feed(String operation, int index, Tensor tensor) {
      return feed(operation + ":" + index, tensor);
    }

    /** Adds an output to the result. */
    public Runner fetch(Operand<?> operand) {
      return addFetch(operand.asOutput(), operand.asOutput().name());
    }

    /** Fetches an output by its name. */
    public Runner fetch(String name) {
      return addFetch(graph.outputOrThrow(name), name);
    }

    /** Fetches an output by its operation's name and its index. */
    public Runner fetch(String operation, int index) {
      return fetch(operation + ":" + index);
    }

    /** Runs an operation, even if nothing that is fetched needs it. */
    public Runner addTarget(Operation operation) {
      targets.add(own(operation));
      return this;
    }

    /** Runs an op, even if nothing that is fetched needs it. */
    public Runner addTarget(Op op) {
      return addTarget(op.op());
    }

    /** Runs the operation of this name, even if nothing that is fetched needs it. */
    public Runner addTarget(String name) {
      return addTarget(graph.operationOrThrow(name));
    }

    /**
     * Runs what the fetches and targets need, in one request. It may be called again.
     *
     * @throws InvalidArgumentException if an op refuses its arguments, or a placeholder is not fed
     * @throws KernelException if a kernel fails
     * @throws WorkerException if the worker cannot start, is lost or times out
     */
    public Result run() {
      checkOpen();
      List<GraphOperation> operations = operations();
      List<Output<?>> wanted = List.copyOf(fetches);
      List<String> names = List.copyOf(fetchNames);
      // A value or contents for each feed, taken now because another thread sends them.
      Map<Output<?>, Object> fed = new HashMap<>();
      feeds.forEach(
          (output, tensor) ->
              fed.put(
                  output,
                  tensor instanceof OpaqueTensor opaque ? opaque.value() : TensorData.of(tensor)));
      return graph.worker.exchange(
          request -> {
            Function<Output<?>, Object> operands = output -> operand(request, output, fed);
            request.put("do", "run");
            request.putNodes(operations, operands);
            request.put("fetch", wanted.stream().map(operands).toList());
          },
          reply -> new Result(wanted, names, reply.tensors(graph)));
    }

    private Runner addFetch(Output<?> output, String name) {
      own(output.op());
      fetches.add(output);
      fetchNames.add(name);
      return this;
    }

    private List<GraphOperation> operations() {
      List<GraphOperation> roots = new ArrayList<>(targets);
      roots.removeIf(target -> !hasWork(target));
      for (Output<?> output : fetches) {
        if (!isKnown(output)) {
          roots.add((GraphOperation) output.op());
        }
      }
      List<GraphOperation> operations = GraphOperation.needed(roots, this::before);
      for (GraphOperation operation : operations) {
        if (operation.definition == Graph.PLACEHOLDER) {
          throw new InvalidArgumentException(
              "the placeholder '" + operation.name() + "' is needed, but is not fed");
        }
      }
      return operations;
    }

    private Stream<GraphOperation> before(GraphOperation operation) {
      Stream<GraphOperation> controls = operation.node.controlInputs.stream().map(this::own);
      return Stream.concat(operation.sources(this::isKnown), controls.filter(this::hasWork));
    }

    /** A constant, or a placeholder that is fed, has nothing to run. */
    private boolean hasWork(GraphOperation operation) {
      return operation.definition.library != OpLibrary.BUILT_IN || !isKnown(operation.output(0));
    }

    private boolean isKnown(Output<?> output) {
      return output.value != null || feeds.containsKey(output);
    }

    private GraphOperation own(Operation operation) {
      if (operation.env() != graph) {
        throw new InvalidArgumentException(operation + " is not in this session's graph");
      }
      return (GraphOperation) operation;
    }
  }

  private static Object operand(Request request, Output<?> output, Map<Output<?>, Object> fed) {
    Object source = fed.getOrDefault(output, output.value);
    if (source instanceof TensorData data) {
      return request.tensor(data);
    }
    return source instanceof Value value
        ? value.operand(request)
        : ((GraphOperation) output.op()).operand(output);
  }
}
