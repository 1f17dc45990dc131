package org.opwright;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.opwright.internal.Bytes;
import org.opwright.internal.Dtype;
import org.opwright.internal.TensorData;
import org.opwright.ndarray.Shape;

/**
 * A process's answer to a request.
 *
 * @param refusal why its blobs were declined or passed over, or null
 */
record Reply(Connection connection, Frame frame, ResultTooLargeException refusal) {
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
    if (!(described.get("shape") instanceof List<?> items)) {
      return Shape.unknown();
    }
    long[] sizes = new long[items.size()];
    Arrays.setAll(sizes, i -> (Long) items.get(i));
    return Shape.of(sizes);
  }

  TensorData data(Map<?, ?> described) {
    Bytes blob = frame.blobs().get(((Long) described.get("blob")).intValue());
    if (blob == null) {
      throw refusal;
    }
    if (dtype(described) == Dtype.STRING && blob.size() > Bytes.MAX_ARRAY) {
      throw new ResultTooLargeException(blob.size(), "a tensor of strings holds less than 2 GiB");
    }
    return TensorData.decode(dtype(described), shape(described), blob);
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
        tensors.set(i, data(values.get(i)).intoTensor());
      }
    }
    return tensors;
  }

  boolean hasError() {
    return frame.header().containsKey("error");
  }

  boolean isError(String kind) {
    return frame.header().get("error") instanceof Map<?, ?> error && kind.equals(error.get("kind"));
  }

  /** Tells whether the process has freed and stored what the request said. */
  boolean hasStored() {
    return !(frame.header().get("error") instanceof Map<?, ?> error)
        || !(isError("unreachable") || Boolean.FALSE.equals(error.get("stored")));
  }

  Reply orThrow() {
    if (!hasError()) {
      return this;
    }
    Map<?, ?> error = (Map<?, ?>) frame.header().get("error");
    String message = String.valueOf(error.get("message"));
    throw switch (String.valueOf(error.get("kind"))) {
      case "invalid_argument" -> new InvalidArgumentException(message);
      case "unimplemented" -> new UnsupportedOperationException(message);
      case "too_large" -> refusal;
      case "kernel", "out_of_memory" ->
          new KernelException(
              error.get("traceback") instanceof String trace ? message + "\n" + trace : message);
      default -> new WorkerException(message);
    };
  }
}
