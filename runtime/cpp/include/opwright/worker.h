// The Python processes that run the kernels.
#pragma once

#include <memory>
#include <utility>

#include "opwright/internal/pool.h"
#include "opwright/scope.h"
#include "opwright/worker_options.h"

namespace opwright {

class ClientSession;

namespace internal {
struct Inference;
}
namespace v1 {
class EagerCall;
}

/// Processes for sessions that should not share the default one.
///
/// They start at the first run, and are replaced after a crash or a timeout. They end on `Close`,
/// or with the last copy of this object and the last session that uses it.
class Worker {
 public:
  explicit Worker(WorkerOptions options = {})
      : pool_(std::make_shared<internal::PoolOwner>(std::move(options))) {}

  // Moving copies, so that every Worker can be used.
  Worker(const Worker&) = default;
  Worker& operator=(const Worker&) = default;

  /// Ends the processes. Runs in progress on other threads fail, and so does every later one.
  void Close() const { pool_->get().Close(); }

  /// Its queue's depth, what its processes are doing, and its counts so far.
  WorkerStats Stats() const { return pool_->get().Stats(); }

  /// The worker of sessions that are given none.
  static const Worker& Default() {
    static const Worker shared;
    return shared;
  }

 private:
  friend class ClientSession;
  friend class Scope;
  friend struct internal::Inference;
  friend class v1::EagerCall;

  std::shared_ptr<internal::PoolOwner> pool_;
};

inline Scope Scope::NewRootScope(const Worker& worker) {
  Scope root = NewRootScope();
  root.graph_->pool = worker.pool_;
  return root;
}

}  // namespace opwright
