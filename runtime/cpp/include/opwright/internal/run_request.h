// A run of a graph as requests to one process, and the tensors that come back.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "opwright/internal/connection.h"
#include "opwright/internal/graph_run.h"

namespace opwright::internal {

inline std::string ShapeJson(const PartialTensorShape& shape) {
  return shape.unknown_rank() ? "\"unknown\"" : JoinSizes(shape.dim_sizes(), "-1");
}

class RunRequest {
 public:
  RunRequest(const GraphRun& run, Connection& connection)
      : run_(run),
        connection_(connection),
        main_{connection.NewRequest(kVerbs[run.kind]), {}, {}},
        large_{connection.NewRequest("sync"), {}, {}} {}

  // Sets `again` if the run has not started, and another request or process may do better.
  Status Execute(TimeBudget& budget, TimeBudget::Phase phase, std::vector<Tensor>& results,
                 bool& again) {
    std::string nodes, fetch;
    for (const Node* node : run_.ops) {
      OPWRIGHT_RETURN_IF_ERROR(connection_.Load(GraphAccess::Def(node).library, budget));
      AppendItem(nodes, NodeJson(node));
    }
    for (const Edge& edge : run_.fetches) AppendItem(fetch, OperandJson(edge));
    OPWRIGHT_RETURN_IF_ERROR(status_);
    main_.request.Set("nodes", "[" + nodes + "]");
    main_.request.Set("fetch", "[" + fetch + "]");

    Reply reply;
    if (!large_.store.empty()) {
      OPWRIGHT_RETURN_IF_ERROR(Send(large_, {}, budget, TimeBudget::kSetup, reply, again));
    }
    if (budget.abandoned) return {error::CANCELLED, ""};
    OPWRIGHT_RETURN_IF_ERROR(Send(main_, run_.ops, budget, phase, reply, again));
    const bool is_well_formed =
        run_.kind == GraphRun::kRun ? Decode(reply, results) : KeepAnswers(reply);
    return is_well_formed ? Status() : connection_.Abandon(Malformed());
  }

 private:
  // A run carries this much of constants itself, which saves a round trip.
  static constexpr std::size_t kCarriedBytes = 1 << 16;
  static constexpr const char* kVerbs[] = {"run", "shapes", "dtypes"};

  struct Part {
    Request request;
    std::string store;
    std::vector<const Node*> constants;
  };

  Status Send(Part& part, const std::vector<const Node*>& nodes, TimeBudget& budget,
              TimeBudget::Phase phase, Reply& reply, bool& again) {
    if (!part.store.empty()) part.request.Set("store", "[" + part.store + "]");
    Status status = connection_.Exchange(std::move(part.request), nodes, budget, phase, reply);
    // A node's failure comes after storing. After any other, the constants are sent again.
    if (status.ok() || reply["error"]["node"].kind == Json::kInteger) {
      for (const Node* node : part.constants) run_.graph->AddHandle(node, sending_[node]);
    }
    again = connection_.StopsSharing(reply);
    return status;
  }

  std::string NodeJson(const Node* node) {
    const NodeDef& def = GraphAccess::Def(node);
    std::string inputs, attrs, literals;
    auto member = [](const char* name, bool is_list, const std::string& items) {
      return Quote(name) + ":" + (is_list ? "[" + items + "]" : items);
    };
    for (const NodeInput& input : def.inputs) {
      std::string items;
      for (const Edge& edge : input.edges) AppendItem(items, OperandJson(edge));
      AppendItem(inputs, member(input.name, input.is_list, items));
      if (input.is_weak && IsNumber(input.edges.front())) AppendItem(literals, Quote(input.name));
    }
    if (!literals.empty()) {
      status_.Update(connection_.RequireLiterals(def.type));
      literals = ",\"literals\":[" + literals + "]";
    }
    for (const NodeAttr& attr : def.attrs) {
      std::string items;
      for (const std::string& json : attr.json) AppendItem(items, json);
      for (const Tensor& tensor : attr.tensors) AppendItem(items, main_.request.Attach(tensor));
      AppendItem(attrs, member(attr.name, attr.is_list, items));
    }
    return "{\"id\":" + std::to_string(node->id()) + ",\"package\":" + Quote(def.library->package) +
           ",\"op\":" + Quote(def.type) + ",\"inputs\":{" + inputs + "},\"attrs\":{" + attrs + "}" +
           literals + "}";
  }

  bool IsNumber(const Edge& edge) const {
    return GraphAccess::Def(edge.node).is_number && !run_.FindFeed(edge);
  }

  std::string OperandJson(const Edge& edge) {
    if (const Tensor* fed = run_.FindFeed(edge)) {
      std::string& json = fed_[fed];
      if (json.empty()) {
        json =
            fed->dtype() == DT_VARIANT ? OpaqueJson(edge.node, *fed) : main_.request.Attach(*fed);
      }
      return json;
    }
    const NodeDef& def = GraphAccess::Def(edge.node);
    if (run_.kind == GraphRun::kDtypes) {
      if (const auto dtype = run_.graph->KnownType(edge)) return OutlineJson(*dtype, {});
    } else if (run_.kind == GraphRun::kShapes && !def.library) {
      // Rules read the values of scalars and vectors only.
      if (!HasElements(def.value.dtype())) return OutlineJson(DT_INVALID, def.shape);
      if (def.value.dims() > 1) return OutlineJson(DT_INVALID, def.value.shape().dim_sizes());
    }
    if (!def.library) return ConstantJson(edge.node, def.value);
    const NodeOutput& output = def.outputs[static_cast<std::size_t>(edge.index)];
    std::string json = "{\"node\":" + std::to_string(edge.node->id()) +
                       ",\"output\":" + std::to_string(output.position);
    if (output.item >= 0) json += ",\"item\":" + std::to_string(output.item);
    if (output.item == NodeOutput::kWholeList) json += ",\"list\":true";
    return json + "}";
  }

  static std::string OutlineJson(DataType dtype, const PartialTensorShape& shape) {
    return "{\"shape\":" + ShapeJson(shape) +
           (HasElements(dtype) ? ",\"dtype\":" + Quote(DataTypeString(dtype)) : "") + "}";
  }

  std::string ConstantJson(const Node* node, const Tensor& value) {
    if (value.dtype() == DT_VARIANT) return OpaqueJson(node, value);
    if (const auto stored = run_.graph->FindHandle(node, connection_.ledger())) {
      return stored->ToJson();
    }
    std::shared_ptr<Handle>& handle = sending_[node];
    if (!handle) {
      handle = connection_.NewHandle();
      stored_bytes_ += BlobSize(value);
      Part& part = stored_bytes_ > kCarriedBytes ? large_ : main_;
      AppendItem(part.store, part.request.Attach(value, handle->id));
      part.constants.push_back(node);
    }
    return handle->ToJson();
  }

  std::string OpaqueJson(const Node* node, const Tensor& value) {
    const auto& handle = *static_cast<const Handle*>(TensorAccess::Data(value));
    if (handle.ledger.get() != connection_.ledger()) {
      status_.Update(errors::FailedPrecondition(
          "the opaque value for '" + node->name() +
          "' is in another worker, or in a process that has ended; fetch it again"));
    }
    return handle.ToJson();
  }

  bool KeepAnswers(const Reply& reply) {
    run_.answers = reply["nodes"].items;
    return run_.answers.size() == run_.ops.size();
  }

  bool Decode(const Reply& reply, std::vector<Tensor>& results) {
    const std::vector<Json>& values = reply["values"].items;
    for (const Json& value : values) {
      if (value.kind != Json::kArray && !Decode(reply, value, results.emplace_back())) return false;
      for (std::size_t i = 0; value.kind == Json::kArray && i < value.items.size(); ++i) {
        if (!Decode(reply, value.items[i], results.emplace_back())) return false;
      }
      if (run_.graph->is_eager) {
        run_.counts.push_back(value.kind == Json::kArray ? value.items.size() : 1);
      }
    }
    return values.size() == run_.fetches.size() &&
           (run_.graph->is_eager || results.size() == values.size());
  }

  bool Decode(const Reply& reply, const Json& value, Tensor& tensor) {
    if (value["opaque"].kind == Json::kString) {
      tensor = TensorAccess::Adopt(DT_VARIANT, {}, connection_.Adopt(value["handle"].integer));
      return true;
    }
    return value.kind == Json::kNull || reply.Decode(value, tensor);
  }

  const GraphRun& run_;
  Connection& connection_;
  Part main_;
  Part large_;  // goes first and alone, so that sending it is no part of the run's own time
  std::size_t stored_bytes_ = 0;
  std::unordered_map<const Tensor*, std::string> fed_;
  std::unordered_map<const Node*, std::shared_ptr<Handle>> sending_;
  Status status_;
};

}  // namespace opwright::internal
