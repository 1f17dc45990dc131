package org.opwright;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.opwright.ndarray.Shape;
import org.opwright.types.family.TType;

/**
 * Runs each op as it is created. Results stay in the worker until {@link Operand#asTensor} fetches
 * them. Several threads may use one session.
 */
public final class EagerSession extends ExecutionEnvironment {
  /** Results this small come back with the reply, which is cheaper than a second request. */
  private static final int INLINE_BYTES = 4096;

  private static final EagerSession DEFAULT = create();

  private EagerSession(Worker worker) {
    super(worker);
  }

  /** Returns a new session on the default worker. */
  public static EagerSession create() {
    return create(Worker.getDefault());
  }

  /** Returns a new session on this worker. Closing the session leaves the worker open. */
  public static EagerSession create(Worker worker) {
    return new EagerSession(worker);
  }

  /** Returns the session that {@code Ops.create()} uses. It cannot be closed. */
  public static EagerSession getDefault() {
    return DEFAULT;
  }

  @Override
  public String uniqueName(String name) {
    return name;
  }

  @Override
  public Operation addPlaceholder(String name, Class<? extends TType> type, Shape shape) {
    throw new IllegalStateException("an eager session has no placeholders: use a Graph");
  }

  @Override
  Operation add(String name, Node node) {
    worker.expect(node.definition.library);
    List<List<Value>> values =
        worker.exchange(
            request -> {
              request.put("do", "call");
              request.put("inline", INLINE_BYTES);
              request.putNode(node, x -> x.value == null ? null : x.value.operand(request));
            },
            this::results);
    return add(name, node, values);
  }

  @Override
  Operation add(String name, Node node, List<List<Value>> values) {
    return new EagerOperation(this, name, node, values);
  }

  private List<List<Value>> results(Reply reply) {
    List<List<Value>> values = new ArrayList<>();
    for (Object entry : reply.list("outputs")) {
      List<Value> items = new ArrayList<>();
      for (Object item : Reply.items(entry)) {
        items.add(Value.result(this, reply, (Map<?, ?>) item));
      }
      values.add(items);
    }
    return values;
  }

  @Override
  public void close() {
    if (this == DEFAULT) {
      throw new IllegalStateException("the default eager session cannot be closed");
    }
    super.close();
  }
}
