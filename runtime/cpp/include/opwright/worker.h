// The Python process that runs the kernels.
#pragma once

#include <memory>
#include <utility>

#include "opwright/internal/connection.h"
#include "opwright/worker_options.h"

namespace opwright {

class ClientSession;

/// A process for sessions that should not share the default one. Several run in parallel.
///
/// The process starts at the first run, and again after a crash or a timeout. It ends on `Close`,
/// or with the last copy of this object and the last session that uses it.
class Worker {
 public:
  explicit Worker(WorkerOptions options = {})
      : connection_(std::make_shared<internal::Connection>(std::move(options))) {}

  // Moving copies, so that every Worker can be used.
  Worker(const Worker&) = default;
  Worker& operator=(const Worker&) = default;

  /// Ends the process. A run in progress on another thread fails, and so does every later one.
  void Close() const { connection_->Close(); }

 private:
  friend class ClientSession;

  static const Worker& Default() {
    static const Worker shared;
    return shared;
  }

  std::shared_ptr<internal::Connection> connection_;
};

}  // namespace opwright
