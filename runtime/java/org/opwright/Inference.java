package org.opwright;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.opwright.OpDefinition.Argument;
import org.opwright.internal.Dtype;

/** Asks the worker what only a spec's rules say: derived dtypes, and the lengths of lists. */
final class Inference {
  private Inference() {}

  /** Settles the dtypes of an operation, and of those before it that still wait for theirs. */
  static void dtypes(GraphOperation last) {
    last.env().checkOpen();
    List<GraphOperation> waiting =
        GraphOperation.needed(List.of(last), x -> x.sources(input -> !input.awaitsDtype()));
    last.env()
        .worker
        .exchange(
            request -> {
              request.put("do", "dtypes");
              request.putNodes(waiting, Inference::dtypeOperand);
            },
            reply -> {
              for (int i = 0; i < waiting.size(); i++) {
                setDtypes(waiting.get(i), (Map<?, ?>) reply.list("nodes").get(i));
              }
              return null;
            });
  }

  private static Object dtypeOperand(Output<?> input) {
    if (input.awaitsDtype()) {
      return ((GraphOperation) input.op()).operand(input);
    }
    boolean isKnown = input.dtype() != Dtype.UNKNOWN && input.dtype() != Dtype.OPAQUE;
    return isKnown
        ? Map.of("shape", "unknown", "dtype", input.dtype().toString())
        : Map.of("shape", "unknown");
  }

  private static void setDtypes(GraphOperation operation, Map<?, ?> answer) {
    List<?> outputs = (List<?>) answer.get("outputs");
    for (int position = 0; position < outputs.size(); position++) {
      List<Output<?>> items = operation.items(position);
      for (int i = 0; i < items.size(); i++) {
        Object entry = outputs.get(position);
        items.get(i).settle(Dtype.named((String) (entry instanceof List<?> x ? x.get(i) : entry)));
      }
    }
    Map<String, Object> variables = new HashMap<>();
    ((Map<?, ?>) answer.get("types")).forEach((k, v) -> variables.put((String) k, named(v)));
    operation.settle(variables);
  }

  private static Object named(Object entry) {
    return entry instanceof List<?> names
        ? names.stream().map(Inference::named).toList()
        : Dtype.named((String) entry);
  }

  /** Returns, for each output of a node that is about to join a graph, how many tensors it has. */
  static List<Integer> lengths(Graph graph, Node node) {
    node.inputs.values().forEach(items -> items.forEach(Output::shape));
    List<?> entries =
        graph.worker.exchange(
            request -> {
              request.put("do", "shapes");
              request.putAsOnlyNode(node, input -> GraphOperation.shapeOperand(request, input));
            },
            reply -> (List<?>) reply.list("nodes").get(0));
    List<Integer> lengths = new ArrayList<>();
    for (Argument output : node.definition.outputs) {
      Object entry = entries.get(lengths.size());
      if (node.hasRuledLength(output) && !(entry instanceof List)) {
        throw new InvalidArgumentException(
            ("%s: the list %s has %s items, which is not known while the graph is built: give the"
                    + " placeholders that it depends on a shape, or use an eager session")
                .formatted(node.definition.name, output.name, output.length));
      }
      lengths.add(Reply.items(entry).size());
    }
    return lengths;
  }
}
