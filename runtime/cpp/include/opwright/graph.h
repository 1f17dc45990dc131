// The nodes of a graph, and the values that refer to them.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "opwright/internal/handle.h"
#include "opwright/status.h"
#include "opwright/tensor.h"

namespace opwright {

class Node;
class Output;

namespace internal {

class Graph;
class PoolOwner;
struct GraphAccess;

// The Python package behind generated ops, as the protocol's `load` request describes it.
struct Library {
  const char* package;
  const char* ops;
  const char* version = "";
};

// Nodes refer to each other by plain pointers, since their graph owns them all.
struct Edge {
  const Node* node;
  int index;
};

struct NodeInput {
  const char* name;
  bool is_list;
  std::vector<Edge> edges;
  bool is_weak = false;  // a plain number gives way here
};

struct NodeAttr {
  const char* name;
  bool is_list;
  std::vector<std::string> json;  // one for each value, unless they are tensors
  std::vector<Tensor> tensors;
};

// One tensor of an op's outputs, and its place in the spec.
struct NodeOutput {
  DataType dtype;
  int position;
  int item;  // -1 unless that output is a list

  // In an eager call, this stands for all the items of a list that is yet to be counted.
  static constexpr int kWholeList = -2;
};

struct NodeDef {
  std::string name;
  std::string type;
  const Library* library = nullptr;  // null for a constant or a placeholder
  Tensor value;                      // of a constant
  bool is_number = false;            // whether that was written as a plain number
  PartialTensorShape shape;          // of a placeholder
  std::vector<NodeInput> inputs;
  std::vector<const Node*> control_inputs;
  std::vector<NodeAttr> attrs;
  std::vector<NodeOutput> outputs;
  // Set if a worker may know the dtypes of the outputs that are DT_INVALID here.
  DataType (*derive_type)(const Node*, int index) = nullptr;
};

}  // namespace internal

/// One op in a graph. It never changes, and lives as long as the graph.
class Node {
 public:
  /// Unique in the graph.
  const std::string& name() const { return def_.name; }
  /// The op's name in its spec.
  const std::string& type_string() const { return def_.type; }
  /// Its position in the graph, which is after all its inputs.
  int id() const { return id_; }

  /// Each tensor of a list counts as one input or output.
  int num_inputs() const {
    std::size_t count = 0;
    for (const auto& input : def_.inputs) count += input.edges.size();
    return static_cast<int>(count);
  }
  int num_outputs() const { return static_cast<int>(def_.outputs.size()); }
  inline DataType output_type(int index) const;

 private:
  friend class internal::Graph;
  friend struct internal::GraphAccess;

  Node(internal::NodeDef def, const internal::Graph* graph, int id)
      : def_(std::move(def)), graph_(graph), id_(id) {}

  internal::NodeDef def_;
  const internal::Graph* graph_;
  int id_;
};

/// A node, which keeps its graph alive. `node()` is null if the op could not be built.
class Operation {
 public:
  Operation() = default;

  Node* node() const { return node_.get(); }
  int num_inputs() const { return node_ ? node_->num_inputs() : 0; }
  int num_outputs() const { return node_ ? node_->num_outputs() : 0; }
  DataType output_type(int index) const { return node_ ? node_->output_type(index) : DT_INVALID; }
  inline Output input(int index) const;
  inline Output output(int index) const;

  friend bool operator==(const Operation& a, const Operation& b) { return a.node_ == b.node_; }
  friend bool operator!=(const Operation& a, const Operation& b) { return a.node_ != b.node_; }

 private:
  friend class internal::Graph;

  explicit Operation(std::shared_ptr<Node> node) : node_(std::move(node)) {}

  std::shared_ptr<Node> node_;
};

/// A tensor that an op will give when the graph runs.
class Output {
 public:
  Output() = default;
  Output(Operation op, int index) : op_(std::move(op)), index_(index) {}

  const Operation& op() const { return op_; }
  Node* node() const { return op_.node(); }
  int index() const { return index_; }
  /// `DT_INVALID` if the kernel chooses it. A worker is asked for one that is promoted or derived.
  DataType type() const { return op_.output_type(index_); }
  /// For example `bags:0`.
  std::string name() const { return node() ? node()->name() + ":" + std::to_string(index_) : ""; }

  friend bool operator==(const Output& a, const Output& b) {
    return a.op_ == b.op_ && a.index_ == b.index_;
  }
  friend bool operator!=(const Output& a, const Output& b) { return !(a == b); }

 private:
  Operation op_;
  int index_ = 0;
};

using OutputList = std::vector<Output>;

struct OutputHash {
  std::size_t operator()(const Output& output) const {
    return std::hash<Node*>()(output.node()) + static_cast<std::size_t>(output.index());
  }
};

namespace internal {

struct GraphAccess {
  static const NodeDef& Def(const Node* node) { return node->def_; }
  static const Graph* Owner(const Node* node) { return node->graph_; }
};

// What the scopes and sessions of one root scope share. Any thread may use it.
class Graph : public std::enable_shared_from_this<Graph> {
 public:
  Operation Add(NodeDef def) {
    std::lock_guard<std::mutex> lock(mutex_);
    if (def.library) packages_.insert(def.library->package);
    nodes_.push_back(Node(std::move(def), this, static_cast<int>(nodes_.size())));
    return Operation(std::shared_ptr<Node>(shared_from_this(), &nodes_.back()));
  }

  // A node that is not in the graph, but comes after all that are.
  std::shared_ptr<Node> Draft(NodeDef def) {
    std::lock_guard<std::mutex> lock(mutex_);
    packages_.insert(def.library->package);
    return std::shared_ptr<Node>(new Node(std::move(def), this, std::numeric_limits<int>::max()));
  }

  std::shared_ptr<Graph> Shared() const {
    return std::const_pointer_cast<Graph>(shared_from_this());
  }

  // Empty if a worker has yet to be asked.
  std::optional<DataType> KnownType(const Edge& edge) const {
    const NodeDef& def = GraphAccess::Def(edge.node);
    const auto index = static_cast<std::size_t>(edge.index);
    if (def.outputs[index].dtype != DT_INVALID || !def.derive_type) return def.outputs[index].dtype;
    std::lock_guard<std::mutex> lock(mutex_);
    const auto found = derived_.find(edge.node);
    return found == derived_.end() ? std::nullopt : std::optional(found->second[index]);
  }
  void SetDerivedTypes(const Node* node, std::vector<DataType> dtypes) {
    std::lock_guard<std::mutex> lock(mutex_);
    derived_.emplace(node, std::move(dtypes));
  }

  // `name`, or else the first of `name_1`, `name_2`... that has not been given out.
  std::string UniqueName(const std::string& name) {
    std::lock_guard<std::mutex> lock(mutex_);
    std::string unique = name;
    while (!repeats_.emplace(unique, 0).second) {
      unique = name + "_" + std::to_string(++repeats_[name]);
    }
    return unique;
  }

  // The Python packages of its ops.
  void AddPackagesTo(std::set<std::string>& packages) const {
    std::lock_guard<std::mutex> lock(mutex_);
    packages.insert(packages_.begin(), packages_.end());
  }

  // Each process gets a constant once, whatever the session, and holds it while the graph lasts.
  std::shared_ptr<Handle> FindHandle(const Node* constant, const Ledger* process) const {
    std::lock_guard<std::mutex> lock(mutex_);
    for (auto [next, end] = handles_.equal_range(constant); next != end; ++next) {
      if (next->second->ledger.get() == process) return next->second;
    }
    return nullptr;
  }
  void AddHandle(const Node* constant, std::shared_ptr<Handle> handle) {
    std::lock_guard<std::mutex> lock(mutex_);
    for (auto [next, end] = handles_.equal_range(constant); next != end;) {
      next = next->second->ledger->ended ? handles_.erase(next) : std::next(next);
    }
    handles_.emplace(constant, std::move(handle));
  }

  Status status() const {
    std::lock_guard<std::mutex> lock(mutex_);
    return status_;
  }
  void UpdateStatus(const Status& status) {
    std::lock_guard<std::mutex> lock(mutex_);
    status_.Update(status);
  }

  // Why `op` cannot be used in this graph, or null.
  const char* Refusal(const Operation& op) const {
    if (!op.node()) return " is empty, or belongs to an op that could not be built";
    return GraphAccess::Owner(op.node()) == this ? nullptr : " belongs to another graph";
  }
  const char* Refusal(const Output& output) const {
    if (const char* refusal = Refusal(output.op())) return refusal;
    const bool exists = output.index() >= 0 && output.index() < output.op().num_outputs();
    return exists ? nullptr : " is not among its op's outputs";
  }

  static Operation Sibling(const Operation& op, const Node* node) {
    return Operation(std::shared_ptr<Node>(op.node_, const_cast<Node*>(node)));
  }

  bool is_eager = false;          // it has one op, which runs at once
  std::weak_ptr<PoolOwner> pool;  // answers questions while it is built; else the default one does

 private:
  mutable std::mutex mutex_;
  std::unordered_map<const Node*, std::vector<DataType>> derived_;
  std::deque<Node> nodes_;
  std::set<std::string> packages_;
  std::unordered_multimap<const Node*, std::shared_ptr<Handle>> handles_;
  std::unordered_map<std::string, std::int64_t> repeats_;
  Status status_;
};

}  // namespace internal

inline DataType Node::output_type(int index) const {
  if (index < 0 || index >= num_outputs()) return DT_INVALID;
  const std::optional<DataType> known = graph_->KnownType({this, index});
  return known ? *known : def_.derive_type(this, index);
}

inline Output Operation::output(int index) const { return Output(*this, index); }

inline Output Operation::input(int index) const {
  if (!node_) return {};
  for (const auto& input : internal::GraphAccess::Def(node()).inputs) {
    for (const internal::Edge& edge : input.edges) {
      if (index-- == 0) return Output(internal::Graph::Sibling(*this, edge.node), edge.index);
    }
  }
  return {};
}

}  // namespace opwright
