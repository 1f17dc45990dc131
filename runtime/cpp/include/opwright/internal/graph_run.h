// One run of a graph: its feeds, its fetches, and the ops that they need.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "opwright/graph.h"
#include "opwright/input.h"
#include "opwright/internal/json.h"

namespace opwright::internal {

// Once it is planned, nothing changes it, and any number of processes may be sent it.
class GraphRun {
 public:
  using Feeds = std::unordered_map<Output, Input::Initializer, OutputHash>;

  // A question is planned and sent like a run, but runs no kernel.
  enum Kind { kRun, kShapes, kDtypes };

  explicit GraphRun(std::shared_ptr<Graph> source) : graph(std::move(source)) {}

  Status Plan(const Feeds& feeds, const std::vector<Output>& wanted,
              const std::vector<Operation>& targets) {
    for (const auto& [output, value] : feeds) OPWRIGHT_RETURN_IF_ERROR(Feed(output, value));
    for (const Output& output : wanted) {
      OPWRIGHT_RETURN_IF_ERROR(Check("a fetch", output));
      fetches.push_back({output.node(), output.index()});
      Need(fetches.back());
      has_opaque_value |= graph->KnownType(fetches.back()) == DT_VARIANT;
    }
    for (const Operation& op : targets) {
      OPWRIGHT_RETURN_IF_ERROR(Check("an op to run", op));
      Need(op.node());
    }
    return Prune();
  }

  void PlanQuestion(Kind question, const Node* node) {
    kind = question;
    Need(node);
    Prune().IgnoreError();
  }

  // For a run that may outlast the call, after which the caller's memory is its own again.
  void CopyFeeds() {
    for (auto& [edge, fed] : feeds_) {
      fed = TensorAccess::UnchangedMapping(fed) ? Frozen(fed) : tensor::DeepCopy(fed);
    }
  }

  const Tensor* FindFeed(const Edge& edge) const {
    const auto found = feeds_.find({edge.node->id(), edge.index});
    return found == feeds_.end() ? nullptr : &found->second;
  }

  // The results of a run with no op. It needs no worker, and no package may have one to start.
  std::vector<Tensor> KnownResults() const {
    std::vector<Tensor> results;
    for (const Edge& edge : fetches) {
      const Tensor* fed = FindFeed(edge);
      results.push_back(tensor::DeepCopy(fed ? *fed : GraphAccess::Def(edge.node).value));
    }
    return results;
  }

  const std::shared_ptr<Graph> graph;
  std::vector<const Node*> ops;  // in an order that can run
  std::vector<Edge> fetches;
  bool has_opaque_value = false;  // that outlasts the run
  Kind kind = kRun;
  std::shared_ptr<const Node> draft;  // the last of `ops`, if that is not in the graph
  mutable std::vector<std::size_t> counts;  // of the tensors that each fetch gave
  mutable std::vector<Json> answers;  // to a question, in step with `ops`

 private:
  Status Feed(const Output& output, const Input::Initializer& value) {
    OPWRIGHT_RETURN_IF_ERROR(Check("a feed", output));
    const Tensor& tensor = value.tensor;
    const PartialTensorShape& shape = GraphAccess::Def(output.node()).shape;
    const DataType dtype = graph->KnownType({output.node(), output.index()}).value_or(DT_INVALID);
    std::string problem;
    if (!value.status.ok()) {
      problem = value.status.message();
    } else if (dtype != DT_INVALID && dtype != tensor.dtype()) {
      problem = "expected " + DataTypeString(dtype) + ", got " + DataTypeString(tensor.dtype());
    } else if (tensor.dtype() != DT_VARIANT && !shape.IsCompatibleWith(tensor.shape())) {
      problem =
          "expected the shape " + shape.DebugString() + ", got " + tensor.shape().DebugString();
    } else {
      feeds_[{output.node()->id(), output.index()}] = tensor;
      has_opaque_value |= tensor.dtype() == DT_VARIANT;
      return {};
    }
    return errors::InvalidArgument("the feed for '" + output.name() + "': " + problem);
  }

  template <typename T>
  Status Check(const char* what, const T& value) const {
    const char* refusal = graph->Refusal(value);
    if (!refusal) return {};
    if (!value.node()) OPWRIGHT_RETURN_IF_ERROR(graph->status());
    return errors::InvalidArgument(what + std::string(refusal));
  }

  void Need(const Edge& edge) {
    if (kind == kDtypes ? !graph->KnownType(edge) : !FindFeed(edge)) Need(edge.node);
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
        ops.push_back(node);
      } else if (kind == kRun && !def.value.IsInitialized() && !FindFeed({node, 0})) {
        return errors::InvalidArgument("the placeholder '" + def.name +
                                       "' must be fed a tensor of " +
                                       DataTypeString(node->output_type(0)));
      }
      has_opaque_value |= def.value.dtype() == DT_VARIANT;
      for (const NodeInput& input : def.inputs) {
        for (const Edge& edge : input.edges) Need(edge);
      }
      if (kind != kRun) continue;
      for (const Node* earlier : def.control_inputs) Need(earlier);
    }
    std::sort(ops.begin(), ops.end(), [](auto* a, auto* b) { return a->id() < b->id(); });
    return {};
  }

  std::map<std::pair<int, int>, Tensor> feeds_;  // by node and index
  std::unordered_set<const Node*> seen_;
  std::vector<const Node*> unvisited_;
};

}  // namespace opwright::internal
