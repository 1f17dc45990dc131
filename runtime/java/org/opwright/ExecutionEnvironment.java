package org.opwright;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import org.opwright.ndarray.Shape;
import org.opwright.op.Scope;
import org.opwright.types.family.TType;

/** Where operations go: into a {@link Graph}, or an {@link EagerSession} that runs them at once. */
public abstract sealed class ExecutionEnvironment implements AutoCloseable
    permits Graph, EagerSession {
  private static final OpDefinition CONSTANT =
      OpLibrary.BUILT_IN.define("Const").attr("dtype").output("output", "dtype").build();

  final Worker worker;

  /** What this holds in the worker. */
  final Set<Handle> handles = ConcurrentHashMap.newKeySet();

  /** The values whose contents are large. It is weak, since a session may never be closed. */
  final Set<Value> largeValues =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private volatile boolean closed;

  ExecutionEnvironment(Worker worker) {
    this.worker = Objects.requireNonNull(worker, "worker");
  }

  /** Tells whether this is a {@link Graph}. */
  public final boolean isGraph() {
    return this instanceof Graph;
  }

  /** Tells whether this is an {@link EagerSession}. */
  public final boolean isEager() {
    return !isGraph();
  }

  /** Returns a scope with no prefix. */
  public final Scope baseScope() {
    return new Scope(this);
  }

  /** Reserves a name, and returns it with a suffix if a graph already has it. */
  public abstract String uniqueName(String name);

  /** Adds what {@link org.opwright.op.core.Constant} wraps. */
  public final Operation addConstant(String name, Tensor tensor) {
    return addConstant(name, tensor, false);
  }

  /** Adds a scalar constant that gives way to a tensor where an op promotes. */
  public final Operation addLiteral(String name, Tensor scalar) {
    return addConstant(name, scalar, scalar.rank() == 0);
  }

  private Operation addConstant(String name, Tensor tensor, boolean isLiteral) {
    checkOpen();
    Value value = Value.constant(this, Objects.requireNonNull(tensor, "tensor"), isLiteral);
    Node node = new Node(CONSTANT, Map.of("dtype", value.dtype));
    return add(name, node, List.of(List.of(value)));
  }

  /** Adds what {@link org.opwright.op.core.Placeholder} wraps. Only a graph can. */
  public abstract Operation addPlaceholder(String name, Class<? extends TType> type, Shape shape);

  abstract Operation add(String name, Node node);

  /** Adds an operation whose outputs have these values. */
  abstract Operation add(String name, Node node, List<List<Value>> values);

  final void checkOpen() {
    if (closed) {
      throw new IllegalStateException(
          isGraph() ? "the graph is closed" : "the eager session is closed");
    }
  }

  /** Frees what this holds, here and in the worker. Tensors that were fetched stay usable. */
  @Override
  public void close() {
    closed = true;
    handles.forEach(Handle::free);
    for (Value value : largeValues.toArray(new Value[0])) {
      value.dropContents();
    }
  }
}
