// Where ops are built.
#pragma once

#include <memory>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "opwright/graph.h"
#include "opwright/input.h"
#include "opwright/status.h"

namespace opwright {

class Worker;

namespace internal {

struct ScopeAccess;

// Whether each part of a TensorFlow device name fits this machine's CPU.
inline bool AllowsLocalCpu(std::string device) {
  for (char& c : device) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  std::istringstream parts(device);
  for (std::string part; std::getline(parts, part, '/');) {
    if (part.rfind("device:", 0) == 0) part.erase(0, part.find(':') + 1);
    const std::string kind = part.substr(0, part.find(':')), number = part.substr(kind.size());
    const bool is_first = number.empty() || number == ":0" || number == ":*";
    const bool is_local = is_first && (kind == "cpu" || kind == "replica" || kind == "task");
    if (!is_local && !part.empty() && part != "job:localhost") return false;
  }
  return true;
}

}  // namespace internal

/// A graph, and the names and dependencies that new ops in it get.
/// All the scopes that come from one root share its graph and its status.
class Scope {
 public:
  static Scope NewRootScope() { return Scope(std::make_shared<internal::Graph>()); }
  /// While `worker` lives, it is asked for derived dtypes and for the lengths of lists that rules
  /// give, in place of the default worker.
  static inline Scope NewRootScope(const Worker& worker);

  // Moving copies, so that every scope has a graph.
  Scope(const Scope&) = default;
  Scope& operator=(const Scope&) = default;

  /// Ops are named `name/Op`. A name that is taken gains a number.
  [[nodiscard]] Scope NewSubScope(const std::string& name) const {
    if (name.empty()) return *this;
    Scope child = WithOpName();
    child.prefix_ = graph_->UniqueName(prefix_ + name) + "/";
    return child;
  }

  /// Ops get the name that these parts spell. A name that is taken gains a number.
  template <typename... Parts>
  [[nodiscard]] Scope WithOpName(const Parts&... parts) const {
    Scope child = *this;
    child.op_name_ = internal::Spell(parts...);
    return child;
  }

  /// Whenever a new op runs, these run before it.
  [[nodiscard]] Scope WithControlDependencies(const std::vector<Operation>& ops) const {
    Scope child = *this;
    child.control_inputs_.insert(child.control_inputs_.end(), ops.begin(), ops.end());
    return child;
  }
  [[nodiscard]] Scope WithControlDependencies(const Output& output) const {
    return WithControlDependencies(std::vector<Operation>{output.op()});
  }
  [[nodiscard]] Scope WithNoControlDependencies() const {
    Scope child = *this;
    child.control_inputs_.clear();
    return child;
  }

  /// Ops run on the CPU, so this takes its names, such as `/cpu:0` or `/device:CPU:0`, and "".
  /// Building an op for any other device is an error.
  [[nodiscard]] Scope WithDevice(const std::string& device) const {
    Scope child = *this;
    child.other_device_ = internal::AllowsLocalCpu(device) ? "" : device;
    return child;
  }

  /// An error in building with this scope is printed, and aborts the program.
  [[nodiscard]] Scope ExitOnError() const {
    Scope child = *this;
    child.exit_on_error_ = true;
    return child;
  }

  /// Takes a name for a new op.
  std::string GetUniqueNameForOp(const std::string& default_name) const {
    return graph_->UniqueName(prefix_ + (op_name_.empty() ? default_name : op_name_));
  }

  bool ok() const { return status().ok(); }
  /// The first error in building this graph.
  Status status() const { return graph_->status(); }
  void UpdateStatus(const Status& status) const {
    if (exit_on_error_) OPWRIGHT_CHECK_OK(status);
    graph_->UpdateStatus(status);
  }

 private:
  friend struct internal::ScopeAccess;

  explicit Scope(std::shared_ptr<internal::Graph> graph) : graph_(std::move(graph)) {}

  std::shared_ptr<internal::Graph> graph_;
  std::string prefix_;
  std::string op_name_;
  std::string other_device_;
  std::vector<Operation> control_inputs_;
  bool exit_on_error_ = false;
};

namespace internal {

struct ScopeAccess {
  static const std::shared_ptr<Graph>& GraphOf(const Scope& scope) { return scope.graph_; }

  // Adds the node, unless `status` is an error. That goes to the scope, after the node's type.
  static Operation Add(const Scope& scope, NodeDef def, Status status) {
    for (const Operation& op : scope.control_inputs_) {
      if (const char* refusal = scope.graph_->Refusal(op)) {
        status.Update(errors::InvalidArgument(std::string("a control dependency") + refusal));
      }
      def.control_inputs.push_back(op.node());
    }
    if (!scope.other_device_.empty()) {
      status.Update(errors::InvalidArgument("there is no device '", scope.other_device_,
                                            "': ops run on '/cpu:0'"));
    }
    if (status.ok()) return scope.graph_->Add(std::move(def));
    scope.UpdateStatus({status.code(), def.type + ": " + status.message()});
    return {};
  }
};

// It has its own copy, so that a new worker gets what the first one got.
inline NodeDef ConstantDef(std::string name, const Tensor& value, bool is_number) {
  NodeDef def;
  def.is_number = is_number;
  def.name = std::move(name);
  def.type = "Const";
  def.value = Frozen(value);
  def.outputs.push_back({value.dtype(), 0, -1});
  return def;
}

}  // namespace internal
}  // namespace opwright
