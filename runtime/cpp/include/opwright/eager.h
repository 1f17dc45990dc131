// What the functions in `eager` need, each of which runs one op at once.
#pragma once

#include <map>
#include <memory>
#include <stdexcept>
#include <tuple>
#include <utility>
#include <vector>

#include "opwright/client_session.h"

namespace opwright {

/// What a function in `eager` throws. With exceptions off, it prints the status and aborts.
class StatusError : public std::runtime_error {
 public:
  explicit StatusError(Status status)
      : std::runtime_error(status.ToString()), status_(std::move(status)) {}

  const Status& status() const { return status_; }

 private:
  Status status_;
};

namespace v1 {

/// Runs one operation, and hands out its tensors in the order of the spec's outputs.
class EagerCall {
 public:
  /// The scope to build the operation in.
  static Scope NewScope() {
    Scope scope = Scope::NewRootScope();
    internal::ScopeAccess::GraphOf(scope)->is_eager = true;
    return scope;
  }

  EagerCall(const Scope& scope, const Worker& worker, const Operation& op) {
    Status status = scope.status();
    if (status.ok()) status = Run(scope, worker, op);
#ifdef __cpp_exceptions
    if (!status.ok()) throw StatusError(std::move(status));
#else
    OPWRIGHT_CHECK_OK(status);
#endif
  }

  std::vector<Tensor> GetOutputList(int position) const {
    const auto found = outputs_.find(position);
    return found == outputs_.end() ? std::vector<Tensor>() : found->second;
  }
  Tensor GetOutput(int position) const { return outputs_.at(position).front(); }

 private:
  Status Run(const Scope& scope, const Worker& worker, const Operation& op) {
    OutputList fetches;
    for (int i = 0; i < op.num_outputs(); ++i) fetches.push_back(op.output(i));
    const auto run = std::make_shared<internal::GraphRun>(internal::ScopeAccess::GraphOf(scope));
    OPWRIGHT_RETURN_IF_ERROR(run->Plan({}, fetches, {op}));
    std::vector<Tensor> results;
    OPWRIGHT_RETURN_IF_ERROR(worker.pool_->get().Run(run, {}, internal::Clock::now(), results));
    auto next = results.begin();
    for (std::size_t i = 0; i < fetches.size(); ++i) {
      auto& tensors = outputs_[internal::GraphAccess::Def(op.node()).outputs[i].position];
      for (std::size_t count = run->counts[i]; count > 0; --count) tensors.push_back(*next++);
    }
    return {};
  }

  std::map<int, std::vector<Tensor>> outputs_;  // by position
};

}  // namespace v1
}  // namespace opwright
