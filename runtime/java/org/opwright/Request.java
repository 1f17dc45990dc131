package org.opwright;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.opwright.FeedBuffer.Place;
import org.opwright.OpDefinition.Argument;
import org.opwright.internal.Bytes;
import org.opwright.internal.Dtype;
import org.opwright.internal.SharedFile;
import org.opwright.internal.TensorData;
import org.opwright.ndarray.Shape;

/** A request that is being put together for one process. */
final class Request {
  /** A request carries this much of constants itself, which saves a round trip. */
  private static final long CARRIED_BYTES = 1 << 16;

  final Connection connection;

  /** What the process must load first. */
  final Set<OpLibrary> libraries = new LinkedHashSet<>();

  private final Part main = new Part();

  /** Goes first and alone, so that sending it is no part of the call's own time. */
  private final Part large = new Part();

  /** The files that it names. */
  final List<SharedFile> files = new ArrayList<>(0);

  /** What it sends or names, which must last until the process has replied. */
  private final List<Bytes> retained = new ArrayList<>();

  private final List<Long> freed;
  private List<GraphOperation> operations = List.of();
  private Predicate<Output<?>> isFed = output -> false;
  private String firstOp;
  private long storedBytes;

  Request(Connection connection) {
    this.connection = connection;
    // Taken first, so that a handle which is freed from now on outlives this request.
    this.freed = connection.handles.takeFreed();
  }

  void put(String key, Object value) {
    main.header.put(key, value);
  }

  /** Says which outputs the run replaces with feeds. It comes before the nodes. */
  void setFed(Predicate<Output<?>> test) {
    isFed = test;
  }

  void putNode(Node node, Function<Output<?>, Object> operands) {
    put("node", describe(node, operands));
  }

  void putAsOnlyNode(Node node, Function<Output<?>, Object> operands) {
    put("nodes", List.of(describe(node, operands)));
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
    storedBytes += data.numBytes();
    Part part = storedBytes > CARRIED_BYTES ? large : main;
    Map<String, Object> tensor = new HashMap<>(part.tensor(data, false));
    tensor.put("handle", handle.id);
    part.handles.add(handle);
    part.stored.add(tensor);
  }

  Map<String, Object> tensor(TensorData data) {
    return main.tensor(data, true);
  }

  Object attr(Object value) {
    if (value instanceof List<?> items) {
      return items.stream().map(this::attr).toList();
    }
    if (value == OperationAttributeInspector.ABSENT) {
      return null;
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
    return main.frame();
  }

  /** Returns the frame that must go before the request's own, or null. */
  Frame largeConstants() {
    large.header.put("do", "sync");
    return large.stored.isEmpty() ? null : large.frame();
  }

  /** Records that the process has them, whatever becomes of the rest. */
  void keepLargeConstants() {
    large.handles.clear();
  }

  /** Records that the process may have neither freed nor stored anything for this request. */
  void undo() {
    connection.handles.putBack(freed);
    large.handles.forEach(Handle::free);
    main.handles.forEach(Handle::free);
  }

  /** Lets go of its tensors. */
  void release() {
    retained.forEach(Bytes::release);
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
    node.sentAttrs.forEach((name, value) -> attrs.put(name, attr(value)));
    Map<String, Object> described = new HashMap<>();
    described.put("package", definition.library.pythonPackage);
    described.put("op", definition.name);
    described.put("inputs", inputs);
    described.put("attrs", attrs);
    List<String> literals = node.literals(isFed);
    if (!literals.isEmpty()) {
      connection.requireLiterals(definition.name);
      described.put("literals", literals);
    }
    return described;
  }

  private static Bytes encode(Shape shape) {
    ByteBuffer sizes = TensorData.littleEndian(new byte[Long.BYTES * shape.numDimensions()]);
    sizes.asLongBuffer().put(shape.asArray());
    return Bytes.wrap(sizes.array());
  }

  /** What goes in one frame. */
  private final class Part {
    final Map<String, Object> header = new HashMap<>();
    final List<Object> stored = new ArrayList<>();
    final List<Handle> handles = new ArrayList<>();
    private final List<Bytes> blobs = new ArrayList<>();
    private final Map<TensorData, Map<String, Object>> tensors = new IdentityHashMap<>(4);

    Map<String, Object> tensor(TensorData data, boolean isFed) {
      return tensors.computeIfAbsent(data, key -> attach(data, isFed));
    }

    private Map<String, Object> attach(TensorData data, boolean isFed) {
      Map<String, Object> tensor = new HashMap<>();
      tensor.put("dtype", data.dtype().toString());
      if (isFed && !data.shape().isScalar() && connection.takesShapeBlobs()) {
        // The worker then sees the same header at each run, and need not read it again.
        tensor.put("shape_blob", blobs.size());
        blobs.add(encode(data.shape()));
      } else {
        tensor.put("shape", data.shape().asArray());
      }
      Bytes bytes = data.encode().retain();
      retained.add(bytes);
      boolean isLarge = data.dtype() != Dtype.STRING && bytes.size() >= Bytes.WORTH_SHARING;
      Place place = isLarge ? share(bytes, isFed) : null;
      if (place == null) {
        tensor.put("storage", "blob");
        tensor.put("blob", blobs.size());
        blobs.add(bytes);
      } else {
        tensor.put("storage", "file");
        tensor.put("path", place.file().path());
        tensor.put("inode", place.file().inode());
        tensor.put("offset", place.offset());
        tensor.put("lent", place.file() == connection.feedBuffer.file());
        files.add(place.file());
      }
      return tensor;
    }

    /** Returns where the process can map a large tensor, or null if it must be sent a copy. */
    private Place share(Bytes bytes, boolean isFed) {
      SharedFile own = bytes.file();
      if (own == null && !isFed && bytes.whyUnshared() == null) {
        return null; // An eager constant is for one process, and may be used only once.
      }
      String obstacle =
          own != null || isFed
              ? connection.whyUnreachable(own != null ? own : connection.feedBuffer.file())
              : bytes.whyUnshared();
      if (obstacle == null) {
        try {
          return own != null ? new Place(own, bytes.offset()) : connection.feedBuffer.put(bytes);
        } catch (IOException noRoom) {
          obstacle = "there is no shared memory for it: " + noRoom.getMessage();
        }
      }
      connection.events.copying(connection.pid(), bytes.size(), isFed, obstacle);
      return null;
    }

    Frame frame() {
      if (!stored.isEmpty()) {
        header.put("store", stored);
      }
      return new Frame(header, blobs);
    }
  }
}
