package org.opwright;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.opwright.internal.Dtype;
import org.opwright.ndarray.Shape;
import org.opwright.op.Op;

/**
 * Runs parts of a graph. Several threads may use one session, each with a {@link Runner} of its
 * own. Their runs go to the processes of the graph's worker, as those become free.
 */
public final class Session implements AutoCloseable {
  private final Graph graph;
  private final Map<Call<?>, GraphRun> warmUps = new ConcurrentHashMap<>();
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

  /** Refuses further runs, and drops its warm-ups. Constants stay until the graph is closed. */
  @Override
  public void close() {
    closed = true;
    for (Call<?> warmUp : warmUps.keySet()) {
      graph.worker.pool().forget(warmUp);
      GraphRun run = warmUps.remove(warmUp);
      if (run != null) {
        run.close();
      }
    }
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
    private Duration deadline;

    private Runner() {}

    /** Uses a tensor in place of a placeholder, or of any other output. It is sent at each run. */
    public Runner feed(Operand<?> operand, Tensor tensor) {
      Output<?> output = operand.asOutput();
      own(output.op());
      Dtype dtype = Dtype.of(Objects.requireNonNull(tensor, "tensor").dataType());
      if (output.settledDtype() != Dtype.UNKNOWN && output.dtype() != dtype) {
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
     * Limits each run, from its call to its result, whatever the time goes on. A run that misses it
     * fails alone. If it has started, its process finishes it, or is replaced if that takes long.
     */
    public Runner deadline(Duration limit) {
      deadline = Objects.requireNonNull(limit, "limit");
      return this;
    }

    /**
     * Runs what the fetches and targets need, in one request. It may be called again.
     *
     * @throws InvalidArgumentException if an op refuses its arguments, or a placeholder is not fed
     * @throws KernelException if a kernel fails
     * @throws ResultTooLargeException if there is no room for what is fetched
     * @throws DeadlineExceededException past the deadline, or the worker's timeout
     * @throws QueueFullException if too many requests are waiting
     * @throws WorkerException if the worker cannot start, or is lost
     */
    public Result run() {
      try (GraphRun run = describe()) {
        return run.isTrivial() ? run.inJava() : graph.worker.run(run.call(), deadline);
      }
    }

    /**
     * Starts a run and returns at once. The future fails with whatever {@link #run} would throw,
     * and cancelling it is like missing a deadline. The feeds may be changed or closed meanwhile.
     */
    public CompletableFuture<Result> runAsync() {
      try {
        GraphRun run = describe();
        if (run.isTrivial()) {
          try (run) {
            return CompletableFuture.completedFuture(run.inJava());
          }
        }
        return graph.worker.pool().runAsync(run.call(), deadline, run::close);
      } catch (RuntimeException failure) {
        return CompletableFuture.failedFuture(failure);
      }
    }

    /**
     * Does this run in every process of the worker, which starts them, sends the constants and
     * compiles the kernels. Until the session is closed, a process that replaces another does the
     * same before it serves. Only the worker's setup timeout applies.
     */
    public void warmUp() {
      GraphRun run = describe();
      Call<Void> call = run.warmUp();
      try {
        if (!run.isTrivial()) {
          graph.worker.pool().warmUp(call);
          warmUps.put(call, run);
        }
      } finally {
        if (!warmUps.containsKey(call)) {
          run.close();
        }
      }
    }

    private GraphRun describe() {
      checkOpen();
      return new GraphRun(graph, operations(), feeds, fetches, fetchNames);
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
}
