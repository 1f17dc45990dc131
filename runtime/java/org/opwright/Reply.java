package org.opwright;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.opwright.internal.Dtype;
import org.opwright.internal.TensorData;
import org.opwright.ndarray.Shape;

/** A process's answer to a request. */
record Reply(Connection connection, Frame frame) {
  List<?> list(String key) {
    return (List<?>) frame.header().get(key);
  }

  /** Returns the values of one output, be it a list, a single value or absent. */
  static List<?> items(Object entry) {
    return entry instanceof List<?> items ? items : entry == null ? List.of() : List.of(entry);
  }

  static Dtype dtype(Map<?, ?> described) {
    return Dtype.named((String) described.get("dtype"));
  }

  static Shape shape(Map<?, ?> described) {
    return described.get("shape") instanceof List<?> sizes
        ? Shape.of(sizes.stream().mapToLong(size -> (Long) size).toArray())
        : Shape.unknown();
  }

  TensorData data(Map<?, ?> described) {
    Dtype dtype = dtype(described);
    Shape shape = shape(described);
    TensorData.count(dtype, shape);
    byte[] blob = frame.blobs().get(((Long) described.get("blob")).intValue());
    if (blob == null) {
      throw new OutOfMemoryError("no room in Java for " + dtype + " of shape " + shape);
    }
    return TensorData.decode(dtype, shape, blob);
  }

  /** Returns what a run fetched. */
  List<Tensor> tensors(Graph graph) {
    List<Map<?, ?>> values = new ArrayList<>();
    list("values").forEach(value -> values.add((Map<?, ?>) value));
    // Handles come first, so that each has an owner even if a tensor is then refused.
    List<Tensor> tensors = new ArrayList<>();
    for (Map<?, ?> value : values) {
      boolean opaque = value != null && value.containsKey("opaque");
      tensors.add(opaque ? Value.result(graph, this, value).toTensor() : null);
    }
    for (int i = 0; i < values.size(); i++) {
      if (values.get(i) != null && tensors.get(i) == null) {
        tensors.set(i, data(values.get(i)).toTensor(null));
      }
    }
    return tensors;
  }

  /** Returns the error, or null if there is none. */
  Map<?, ?> error() {
    return (Map<?, ?>) frame.header().get("error");
  }

  Reply orThrow() {
    Map<?, ?> error = error();
    if (error == null) {
      return this;
    }
    String message = String.valueOf(error.get("message"));
    throw switch (String.valueOf(error.get("kind"))) {
      case "invalid_argument" -> new InvalidArgumentException(message);
      case "unimplemented" -> new UnsupportedOperationException(message);
      case "kernel", "out_of_memory" ->
          new KernelException(
              error.get("traceback") instanceof String trace ? message + "\n" + trace : message);
      default -> new WorkerException(message);
    };
  }
}
