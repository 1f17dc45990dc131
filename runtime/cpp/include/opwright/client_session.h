// Runs a graph.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "opwright/input.h"
#include "opwright/internal/graph_run.h"
#include "opwright/ops/const_op.h"
#include "opwright/scope.h"
#include "opwright/status.h"
#include "opwright/tensor.h"
#include "opwright/tensor_files.h"
#include "opwright/worker.h"

namespace opwright {

/// Runs the ops of a scope's graph, including those that are added later.
/// Several threads may call `Run`. Their runs go to the worker's processes, as those become free.
class ClientSession {
 public:
  /// A std::unordered_map from an Output to a tensor or a literal.
  using FeedType = internal::GraphRun::Feeds;

  /// Uses the worker that all such sessions share.
  explicit ClientSession(const Scope& scope) : ClientSession(scope, Worker::Default()) {}
  ClientSession(const Scope& scope, const Worker& worker)
      : graph_(internal::ScopeAccess::GraphOf(scope)), pool_(worker.pool_) {}

  ClientSession(const ClientSession&) = delete;
  ClientSession& operator=(const ClientSession&) = delete;
  ~ClientSession() { Close(); }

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
    return Run(RunOptions(), feeds, fetches, targets, outputs);
  }

  /// As above, with a deadline. The last argument stands for TensorFlow's `RunMetadata`.
  Status Run(const RunOptions& options, const FeedType& feeds, const std::vector<Output>& fetches,
             const std::vector<Operation>& targets, std::vector<Tensor>* outputs,
             std::nullptr_t = nullptr) const {
    const auto start = internal::Clock::now();
    const auto run = std::make_shared<internal::GraphRun>(graph_);
    OPWRIGHT_RETURN_IF_ERROR(run->Plan(feeds, fetches, targets));
    OPWRIGHT_RETURN_IF_ERROR(CheckOpen());
    std::vector<Tensor> results;
    if (run->ops.empty()) {
      results = run->KnownResults();
    } else {
      if (options.deadline) run->CopyFeeds();
      OPWRIGHT_RETURN_IF_ERROR(pool_->get().Run(run, options, start, results));
    }
    if (outputs) *outputs = std::move(results);
    return {};
  }

  /// Does this run in every process of the worker, which starts them, sends the constants and
  /// compiles the kernels. Until the session is closed, a process that replaces another does the
  /// same before it serves. Only the worker's `setup_timeout` applies.
  Status WarmUp(const FeedType& feeds, const std::vector<Output>& fetches,
                const std::vector<Operation>& targets = {}) const {
    const auto run = std::make_shared<internal::GraphRun>(graph_);
    OPWRIGHT_RETURN_IF_ERROR(run->Plan(feeds, fetches, targets));
    OPWRIGHT_RETURN_IF_ERROR(CheckOpen());
    run->CopyFeeds();
    return run->ops.empty() ? Status() : pool_->get().WarmUp(run, this);
  }

  /// Drops this session's warm-ups, as the destructor does. Later runs fail.
  /// Constants stay in the worker for as long as the graph lasts.
  void Close() {
    closed_ = true;
    pool_->get().ForgetWarmUps(this);
  }

 private:
  Status CheckOpen() const {
    return closed_ ? errors::FailedPrecondition("the session is closed") : Status();
  }

  const std::shared_ptr<internal::Graph> graph_;
  const std::shared_ptr<internal::PoolOwner> pool_;
  std::atomic<bool> closed_{false};
};

}  // namespace opwright
