// Runs a graph.
#pragma once

#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "opwright/input.h"
#include "opwright/internal/graph_run.h"
#include "opwright/ops/const_op.h"
#include "opwright/scope.h"
#include "opwright/status.h"
#include "opwright/tensor.h"
#include "opwright/worker.h"

namespace opwright {

/// Runs the ops of a scope's graph, including those that are added later.
/// Several threads may call `Run`; the runs of one worker take turns.
class ClientSession {
 public:
  using FeedType = std::unordered_map<Output, Input::Initializer, OutputHash>;

  /// Uses the worker that all such sessions share.
  explicit ClientSession(const Scope& scope) : ClientSession(scope, Worker::Default()) {}
  ClientSession(const Scope& scope, const Worker& worker)
      : graph_(internal::ScopeAccess::GraphOf(scope)), connection_(worker.connection_) {}

  ClientSession(const ClientSession&) = delete;
  ClientSession& operator=(const ClientSession&) = delete;
  // No other thread may be in Run now, so this need not wait for the worker's lock.
  ~ClientSession() { Release(std::move(constants_)); }

  Status Run(const std::vector<Output>& fetches, std::vector<Tensor>* outputs) const {
    return Run(FeedType(), fetches, {}, outputs);
  }
  Status Run(const FeedType& feeds, const std::vector<Output>& fetches,
             std::vector<Tensor>* outputs) const {
    return Run(feeds, fetches, {}, outputs);
  }

  /// Runs what `fetches` and `targets` need, with each feed in place of its output.
  ///
  /// `outputs` gets a tensor for each fetch, and is left as it was after an error. It may be null.
  /// An optional output that is absent gives a tensor that is not initialized.
  Status Run(const FeedType& feeds, const std::vector<Output>& fetches,
             const std::vector<Operation>& targets, std::vector<Tensor>* outputs) const {
    internal::GraphRun run(*graph_, *connection_, constants_);
    for (const auto& [output, value] : feeds) OPWRIGHT_RETURN_IF_ERROR(run.Feed(output, value));
    for (const Output& output : fetches) OPWRIGHT_RETURN_IF_ERROR(run.Fetch(output));
    for (const Operation& op : targets) OPWRIGHT_RETURN_IF_ERROR(run.Target(op));

    std::vector<Tensor> results;
    const auto lock = connection_->Lock();
    if (closed_) return errors::FailedPrecondition("the session is closed");
    OPWRIGHT_RETURN_IF_ERROR(run.Execute(results));
    if (outputs) *outputs = std::move(results);
    return {};
  }

  /// Frees this session's constants in the worker, as the destructor does. Later runs fail.
  void Close() {
    auto lock = connection_->Lock();
    closed_ = true;
    internal::StoredConstants constants = std::exchange(constants_, {});
    lock.unlock();
    Release(std::move(constants));
  }

 private:
  void Release(internal::StoredConstants constants) {
    if (constants.empty()) return;
    constants.clear();
    connection_->Collect();
  }

  const std::shared_ptr<internal::Graph> graph_;
  const std::shared_ptr<internal::Connection> connection_;
  // These two are under the connection's lock.
  mutable internal::StoredConstants constants_;
  bool closed_ = false;
};

}  // namespace opwright
