// One run of a graph: what it needs, as one request, and the tensors that come back.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "opwright/graph.h"
#include "opwright/input.h"
#include "opwright/internal/connection.h"

namespace opwright::internal {

// The constants that a session has sent.
using StoredConstants = std::unordered_map<const Node*, std::shared_ptr<Handle>>;

class GraphRun {
 public:
  GraphRun(const Graph& graph, Connection& connection, StoredConstants& stored)
      : graph_(graph), connection_(connection), stored_(stored) {}

  Status Feed(const Output& output, const Input::Initializer& value) {
    OPWRIGHT_RETURN_IF_ERROR(Check("a feed", output));
    const Tensor& tensor = value.tensor;
    const PartialTensorShape& shape = GraphAccess::Def(output.node()).shape;
    std::string problem;
    if (!value.status.ok()) {
      problem = value.status.message();
    } else if (output.type() != DT_INVALID && output.type() != tensor.dtype()) {
      problem =
          "expected " + DataTypeString(output.type()) + ", got " + DataTypeString(tensor.dtype());
    } else if (tensor.dtype() != DT_VARIANT && !shape.IsCompatibleWith(tensor.shape())) {
      problem =
          "expected the shape " + shape.DebugString() + ", got " + tensor.shape().DebugString();
    } else {
      feeds_[{output.node()->id(), output.index()}].tensor = tensor;
      return {};
    }
    return errors::InvalidArgument("the feed for '" + output.name() + "': " + problem);
  }

  Status Fetch(const Output& output) {
    OPWRIGHT_RETURN_IF_ERROR(Check("a fetch", output));
    fetches_.push_back({output.node(), output.index()});
    Need(fetches_.back());
    return {};
  }

  Status Target(const Operation& op) {
    OPWRIGHT_RETURN_IF_ERROR(Check("an op to run", op));
    Need(op.node());
    return {};
  }

  // Call it under the connection's lock, after the feeds, fetches and targets, in that order.
  Status Execute(std::vector<Tensor>& results) {
    OPWRIGHT_RETURN_IF_ERROR(Prune());
    OPWRIGHT_RETURN_IF_ERROR(connection_.Open(graph_));
    std::string nodes, fetch;
    for (const Node* node : ops_) {
      OPWRIGHT_RETURN_IF_ERROR(connection_.Load(GraphAccess::Def(node).library));
      AppendItem(nodes, NodeJson(node));
    }
    for (const Edge& edge : fetches_) AppendItem(fetch, OperandJson(edge));
    OPWRIGHT_RETURN_IF_ERROR(status_);
    request_.Set("nodes", "[" + nodes + "]");
    request_.Set("fetch", "[" + fetch + "]");
    if (!store_.empty()) request_.Set("store", "[" + store_ + "]");

    Reply reply;
    const Status status = connection_.Run(std::move(request_), ops_, reply);
    // A node's failure comes after storing. After any other, the constants are sent again.
    if (status.ok() || reply["error"]["node"].kind == Json::kInteger) {
      for (auto& [node, handle] : sending_) stored_[node] = std::move(handle);
    }
    OPWRIGHT_RETURN_IF_ERROR(status);
    return Decode(reply, results) ? Status() : connection_.Abandon(Malformed());
  }

 private:
  struct Fed {
    Tensor tensor;
    std::string json;  // once it is part of the request
  };

  template <typename T>
  Status Check(const char* what, const T& value) const {
    const char* refusal = graph_.Refusal(value);
    if (!refusal) return {};
    if (!value.node()) OPWRIGHT_RETURN_IF_ERROR(graph_.status());
    return errors::InvalidArgument(what + std::string(refusal));
  }

  Fed* FindFeed(const Edge& edge) {
    const auto found = feeds_.find({edge.node->id(), edge.index});
    return found == feeds_.end() ? nullptr : &found->second;
  }

  void Need(const Edge& edge) {
    if (!FindFeed(edge)) Need(edge.node);
  }
  void Need(const Node* node) {
    if (seen_.insert(node).second) unvisited_.push_back(node);
  }

  Status Prune() {
    while (!unvisited_.empty()) {
      const Node* node = unvisited_.back();
      unvisited_.pop_back();
      const NodeDef& def = GraphAccess::Def(node);
      if (def.library) {
        ops_.push_back(node);
      } else if (!def.value.IsInitialized() && !FindFeed({node, 0})) {
        return errors::InvalidArgument("the placeholder '" + def.name +
                                       "' must be fed a tensor of " +
                                       DataTypeString(node->output_type(0)));
      }
      for (const NodeInput& input : def.inputs) {
        for (const Edge& edge : input.edges) Need(edge);
      }
      for (const Node* earlier : def.control_inputs) Need(earlier);
    }
    std::sort(ops_.begin(), ops_.end(), [](auto* a, auto* b) { return a->id() < b->id(); });
    return {};
  }

  std::string NodeJson(const Node* node) {
    const NodeDef& def = GraphAccess::Def(node);
    std::string inputs, attrs;
    auto member = [](const char* name, bool is_list, const std::string& items) {
      return Quote(name) + ":" + (is_list ? "[" + items + "]" : items);
    };
    for (const NodeInput& input : def.inputs) {
      std::string items;
      for (const Edge& edge : input.edges) AppendItem(items, OperandJson(edge));
      AppendItem(inputs, member(input.name, input.is_list, items));
    }
    for (const NodeAttr& attr : def.attrs) {
      std::string items;
      for (const std::string& json : attr.json) AppendItem(items, json);
      for (const Tensor& tensor : attr.tensors) AppendItem(items, request_.Attach(tensor));
      AppendItem(attrs, member(attr.name, attr.is_list, items));
    }
    return "{\"id\":" + std::to_string(node->id()) + ",\"package\":" + Quote(def.library->package) +
           ",\"op\":" + Quote(def.type) + ",\"inputs\":{" + inputs + "},\"attrs\":{" + attrs + "}}";
  }

  std::string OperandJson(const Edge& edge) {
    if (Fed* fed = FindFeed(edge)) {
      if (fed->json.empty()) {
        const bool opaque = fed->tensor.dtype() == DT_VARIANT;
        fed->json = opaque ? OpaqueJson(edge.node, fed->tensor) : request_.Attach(fed->tensor);
      }
      return fed->json;
    }
    const NodeDef& def = GraphAccess::Def(edge.node);
    if (!def.library) return ConstantJson(edge.node, def.value);
    const NodeOutput& output = def.outputs[static_cast<std::size_t>(edge.index)];
    return "{\"node\":" + std::to_string(edge.node->id()) +
           ",\"output\":" + std::to_string(output.position) +
           (output.item < 0 ? "" : ",\"item\":" + std::to_string(output.item)) + "}";
  }

  std::string ConstantJson(const Node* node, const Tensor& value) {
    if (value.dtype() == DT_VARIANT) return OpaqueJson(node, value);
    const auto stored = stored_.find(node);
    if (stored != stored_.end() && connection_.Holds(*stored->second)) {
      return stored->second->ToJson();
    }
    std::shared_ptr<Handle>& handle = sending_[node];
    if (!handle) {
      handle = connection_.NewHandle();
      AppendItem(store_, request_.Attach(value, ",\"handle\":" + std::to_string(handle->id)));
    }
    return handle->ToJson();
  }

  std::string OpaqueJson(const Node* node, const Tensor& value) {
    const auto& handle = *static_cast<const Handle*>(TensorAccess::Data(value));
    if (!connection_.Holds(handle)) {
      status_.Update(errors::FailedPrecondition(
          "the opaque value for '" + node->name() +
          "' is in another worker, or in a process that has ended; fetch it again"));
    }
    return handle.ToJson();
  }

  bool Decode(const Reply& reply, std::vector<Tensor>& results) {
    for (const Json& value : reply["values"].items) {
      Tensor& tensor = results.emplace_back();
      if (value["opaque"].kind == Json::kString) {
        tensor = TensorAccess::Adopt(DT_VARIANT, {}, connection_.Adopt(value["handle"].integer));
      } else if (value.kind != Json::kNull && !reply.Decode(value, tensor)) {
        return false;
      }
    }
    return results.size() == fetches_.size();
  }

  const Graph& graph_;
  Connection& connection_;
  StoredConstants& stored_;

  std::map<std::pair<int, int>, Fed> feeds_;  // by node and index
  std::vector<Edge> fetches_;
  std::unordered_set<const Node*> seen_;
  std::vector<const Node*> unvisited_, ops_;

  Request request_{"run"};
  StoredConstants sending_;
  std::string store_;
  Status status_;
};

}  // namespace opwright::internal
