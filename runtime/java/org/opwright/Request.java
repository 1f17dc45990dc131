package org.opwright;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.opwright.OpDefinition.Argument;
import org.opwright.internal.Dtype;
import org.opwright.internal.TensorData;
import org.opwright.ndarray.Shape;

/** A request that is being put together for one process. */
final class Request {
  final Connection connection;

  /** What the process must load first. */
  final Set<OpLibrary> libraries = new LinkedHashSet<>();

  private final Map<String, Object> header = new HashMap<>();
  private final List<byte[]> blobs = new ArrayList<>();
  private final Map<TensorData, Integer> blobNumbers = new IdentityHashMap<>();
  private final List<Object> stored = new ArrayList<>();
  private final List<Handle> storedHandles = new ArrayList<>();
  private final List<Long> freed;
  private List<GraphOperation> operations = List.of();
  private String firstOp;

  Request(Connection connection) {
    this.connection = connection;
    // Taken first, so that a handle which is freed from now on outlives this request.
    this.freed = connection.handles.takeFreed();
  }

  void put(String key, Object value) {
    header.put(key, value);
  }

  void putNode(Node node, Function<Output<?>, Object> operands) {
    put("node", describe(node, operands));
  }

  void putNodes(List<GraphOperation> graphOperations, Function<Output<?>, Object> operands) {
    operations = graphOperations;
    List<Object> nodes = new ArrayList<>();
    for (GraphOperation operation : operations) {
      Map<String, Object> node = describe(operation.node, operands);
      node.put("id", operation.id);
      nodes.add(node);
    }
    put("nodes", nodes);
  }

  void store(Handle handle, TensorData data) {
    storedHandles.add(handle);
    Map<String, Object> tensor = tensor(data);
    tensor.put("handle", handle.id);
    stored.add(tensor);
  }

  Map<String, Object> tensor(TensorData data) {
    if (blobNumbers.putIfAbsent(data, blobs.size()) == null) {
      blobs.add(data.encode());
    }
    Map<String, Object> tensor = new HashMap<>();
    tensor.put("dtype", data.dtype().toString());
    tensor.put("shape", data.shape().asArray());
    tensor.put("storage", "blob");
    tensor.put("blob", blobNumbers.get(data));
    return tensor;
  }

  Object attr(Object value) {
    if (value instanceof List<?> items) {
      return items.stream().map(this::attr).toList();
    }
    if (value instanceof Shape shape) {
      return shape.isUnknown() ? "unknown" : shape.asArray();
    }
    if (value instanceof TensorData data) {
      return tensor(data);
    }
    return value instanceof Dtype || value instanceof ConcreteFunction ? value.toString() : value;
  }

  Frame frame() {
    if (!freed.isEmpty()) {
      put("free", freed);
    }
    if (!stored.isEmpty()) {
      put("store", stored);
    }
    return new Frame(header, blobs);
  }

  /** Records that the process has neither freed nor stored anything for this request. */
  void undo() {
    connection.handles.putBack(freed);
    storedHandles.forEach(Handle::free);
  }

  /** Names the op with this id, or for null the first op, if there is one. */
  String opName(Object id) {
    return operations.stream()
        .filter(operation -> Objects.equals(id, (long) operation.id))
        .map(Operation::type)
        .findFirst()
        .orElse(firstOp);
  }

  private Map<String, Object> describe(Node node, Function<Output<?>, Object> operands) {
    OpDefinition definition = node.definition;
    libraries.add(definition.library);
    if (firstOp == null) {
      firstOp = definition.name;
    }
    Map<String, Object> inputs = new HashMap<>();
    for (Argument input : definition.inputs) {
      List<Object> items = new ArrayList<>();
      node.inputs.getOrDefault(input.name, List.of()).forEach(x -> items.add(operands.apply(x)));
      // A null operand is an optional output that was absent.
      if (node.inputs.containsKey(input.name) && !items.contains(null)) {
        inputs.put(input.name, input.list ? items : items.get(0));
      }
    }
    Map<String, Object> attrs = new HashMap<>();
    node.givenAttrs.forEach((name, value) -> attrs.put(name, attr(value)));
    Map<String, Object> described = new HashMap<>();
    described.put("package", definition.library.pythonPackage);
    described.put("op", definition.name);
    described.put("inputs", inputs);
    described.put("attrs", attrs);
    return described;
  }
}
