package org.opwright;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.opwright.internal.Bytes;
import org.opwright.internal.Dtype;
import org.opwright.internal.TensorData;
import org.opwright.ndarray.Shape;

/** A constant or a result, with a copy in Java, in processes of the worker, or in both. */
final class Value {
  private static final int PYTHON_STRING_BYTES = 64;

  final Dtype dtype;
  final Shape shape;

  /** Whether the program wrote it as a plain number. */
  final boolean isLiteral;

  private final ExecutionEnvironment env;
  private TensorData data;

  /** One for each process that has it. */
  private final List<Handle> handles = new ArrayList<>(1);

  /** The process that computed this. Null for a constant, which any process can be sent. */
  private Connection origin;

  /** An opaque value that became a constant outlives the tensor that it came from. */
  private boolean pinned;

  private Value(ExecutionEnvironment env, Dtype dtype, Shape shape, boolean isLiteral) {
    this.env = env;
    this.dtype = dtype;
    this.shape = shape;
    this.isLiteral = isLiteral;
  }

  static Value constant(ExecutionEnvironment env, Tensor tensor, boolean isLiteral) {
    if (tensor instanceof OpaqueTensor opaque) {
      return opaque.value().pin();
    }
    TensorData data = TensorData.of(tensor);
    if (env.isGraph() && data.bytes() != null) {
      data.bytes().share(); // It lasts, and every process will want it.
    }
    Value value = new Value(env, data.dtype(), data.shape(), isLiteral);
    value.keep(data);
    return value;
  }

  /** Takes charge of a value that a reply says the worker has kept. */
  static Value result(ExecutionEnvironment env, Reply reply, Map<?, ?> described) {
    Dtype dtype = described.containsKey("opaque") ? Dtype.OPAQUE : Reply.dtype(described);
    Shape shape = Reply.shape(described);
    TensorData data = described.containsKey("blob") ? reply.data(described) : null;
    long each = dtype == Dtype.STRING ? PYTHON_STRING_BYTES : dtype.width();
    long bytes = described.get("bytes") instanceof Long given ? given : shape.size() * each;
    Value value = new Value(env, dtype, shape, false);
    value.data = data;
    value.origin = reply.connection();
    value.handles.add(new Handle(value, env, value.origin, (Long) described.get("handle"), bytes));
    return value;
  }

  /** Returns the operand for this value, and has the request store it if the worker lacks it. */
  synchronized Object operand(Request request) {
    Connection connection = request.connection;
    if (origin != null && origin != connection) {
      throw new WorkerException(
          origin.isAlive()
              ? "an operand is a result of another worker"
              : "an operand was lost with the worker that computed it: compute it again");
    }
    for (Handle handle : handles) {
      if (handle.isHeldBy(connection)) {
        return Map.of("handle", handle.id);
      }
    }
    if (data == null) {
      throw new IllegalStateException("an operand is closed");
    }
    List<Handle> lost = handles.stream().filter(Handle::isLost).toList();
    lost.forEach(Handle::free);
    handles.removeAll(lost);
    Handle handle = new Handle(this, env, connection, connection.handles.newId(), data.numBytes());
    handles.add(handle);
    request.store(handle, data);
    return Map.of("handle", handle.id);
  }

  Tensor toTensor() {
    if (dtype == Dtype.OPAQUE) {
      return new OpaqueTensor(this, this::release);
    }
    return contents().toTensor(this::release);
  }

  /** Returns the elements as a tensor shows them. The worker keeps its copy. */
  String show() {
    try (Tensor tensor = contents().toTensor(null)) {
      return tensor.toString();
    }
  }

  private TensorData contents() {
    TensorData copy = copy();
    return copy != null ? copy : env.worker.exchange(this::ask, this::remember);
  }

  private void ask(Request request) {
    request.put("do", "run");
    request.put("nodes", List.of());
    request.put("fetch", List.of(operand(request)));
  }

  private TensorData remember(Reply reply) {
    TensorData fetched = reply.data((Map<?, ?>) reply.list("values").get(0));
    keep(fetched);
    return fetched;
  }

  /** Takes over contents. */
  private synchronized void keep(TensorData contents) {
    data = contents;
    if (contents.bytes() != null && contents.bytes().size() >= Bytes.WORTH_SHARING) {
      env.largeValues.add(this);
    }
  }

  synchronized void dropContents() {
    if (data != null) {
      data.release();
      data = null;
    }
  }

  /** Returns the contents, or null if only the worker has them. */
  synchronized TensorData copy() {
    return data;
  }

  private synchronized Value pin() {
    pinned = true;
    return this;
  }

  /** Frees the worker's copy. A tensor stays an operand, since the copy here can be sent again. */
  private synchronized void release() {
    if (!pinned) {
      handles.forEach(Handle::free);
    }
  }
}
