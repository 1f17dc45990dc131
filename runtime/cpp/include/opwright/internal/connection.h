// One worker process at a time, and what it holds.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "opwright/graph.h"
#include "opwright/internal/frames.h"
#include "opwright/internal/launch.h"
#include "opwright/internal/process.h"
#include "opwright/worker_options.h"

namespace opwright::internal {

// The handles of one process that are no longer needed. They go with its next request.
class Garbage {
 public:
  void Add(std::int64_t handle) {
    std::lock_guard<std::mutex> lock(mutex_);
    AppendItem(handles_, std::to_string(handle));
  }
  std::string Take() {
    std::lock_guard<std::mutex> lock(mutex_);
    return std::exchange(handles_, "");
  }

 private:
  std::mutex mutex_;
  std::string handles_;
};

// A value in a worker process. Its Garbage also tells that process from any other.
struct Handle {
  Handle(std::shared_ptr<Garbage> owner, std::int64_t number)
      : garbage(std::move(owner)), id(number) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { garbage->Add(id); }

  std::string ToJson() const { return "{\"handle\":" + std::to_string(id) + "}"; }

  const std::shared_ptr<Garbage> garbage;
  const std::int64_t id;
};

class Connection {
 public:
  explicit Connection(WorkerOptions options) : options_(std::move(options)) {}

  // A call in progress fails, and so do all later ones.
  void Close() {
    closed_ = true;
    std::lock_guard<std::mutex> lock(mutex_);
    process_.reset();
  }

  // Frees the garbage now, unless a call is in progress.
  void Collect() {
    std::unique_lock<std::mutex> lock(mutex_, std::try_to_lock);
    if (!lock || !IsRunning()) return;
    Reply reply;
    Exchange(Request("sync"), {}, kTimeToStart, reply).IgnoreError();
  }

  // The other methods need this lock, so one request is in flight at a time.
  std::unique_lock<std::mutex> Lock() { return std::unique_lock<std::mutex>(mutex_); }

  // Makes sure that a process is running.
  Status Open(const Graph& graph) {
    if (closed_) return errors::FailedPrecondition("the worker is closed");
    if (IsRunning()) return {};
    process_.reset();
    loaded_.clear();
    garbage_ = std::make_shared<Garbage>();
    return Launcher(options_, closed_).Launch(graph.packages(), process_);
  }

  Status Load(const Library* library) {
    if (std::find(loaded_.begin(), loaded_.end(), library) != loaded_.end()) return {};
    Request request("load");
    request.Set("package", Quote(library->package));
    request.Set("ops", Quote(library->ops));
    Reply reply;
    OPWRIGHT_RETURN_IF_ERROR(Exchange(std::move(request), {}, kTimeToStart, reply));
    loaded_.push_back(library);
    return {};
  }

  // `nodes` are those of the request, in order.
  Status Run(Request request, const std::vector<const Node*>& nodes, Reply& reply) {
    return Exchange(std::move(request), nodes, options_.timeout, reply);
  }

  std::shared_ptr<Handle> NewHandle() { return Adopt(++last_handle_); }
  std::shared_ptr<Handle> Adopt(std::int64_t id) { return std::make_shared<Handle>(garbage_, id); }
  bool Holds(const Handle& handle) const { return handle.garbage == garbage_; }

  // Ends a process that can no longer be followed, and says what became of it.
  Status Abandon(const Status& cause, const Node* running = nullptr,
                 std::chrono::milliseconds limit = {}) {
    const bool gone = errors::IsUnavailable(cause);
    std::string what = process_->Stop(gone ? Process::kTimeToExit : Clock::duration());
    if (errors::IsDeadlineExceeded(cause)) {
      what = "timed out after " + std::to_string(limit.count()) + " ms";
    } else if (!gone) {
      what = cause.code() == error::CANCELLED ? "was closed" : cause.message();
    }
    if (running)
      what += " while running " + running->type_string() + " ('" + running->name() + "')";
    if (!process_->tail().empty()) what += ". Its last output:\n" + process_->tail();
    process_.reset();
    return {cause.code(), "the worker " + what};
  }

 private:
  bool IsRunning() const { return process_ && process_->IsOurs() && process_->IsIdle(); }

  Status Exchange(Request request, const std::vector<const Node*>& nodes,
                  std::chrono::milliseconds limit, Reply& reply) {
    if (const std::string handles = garbage_->Take(); !handles.empty()) {
      request.Set("free", "[" + handles + "]");
    }
    if (!request.IsWithinLimits()) {
      return {error::RESOURCE_EXHAUSTED, "the graph is too large for one request"};
    }
    const bool limited = limit > limit.zero() && limit < kForever;
    const Patience patience{Clock::now() + (limited ? limit : kForever), closed_};
    auto running = nodes.begin();

    // If an exception cuts the exchange short, the process goes with it.
    std::unique_ptr<Process> process = std::move(process_);
    Status status = request.WriteTo(*process, patience);
    while (status.ok() && (status = reply.ReadFrom(*process, patience)).ok() &&
           reply["running"].kind == Json::kInteger) {
      while (running != nodes.end() && (*running)->id() != reply["running"].integer) ++running;
    }
    process_ = std::move(process);

    if (!status.ok()) return Abandon(status, running == nodes.end() ? nullptr : *running, limit);
    return reply["error"].kind == Json::kMissing ? Status() : ToStatus(reply["error"]);
  }

  static Status ToStatus(const Json& failure) {
    const std::string& kind = failure["kind"].text;
    const std::string& traceback = failure["traceback"].text;
    const error::Code code = kind == "invalid_argument" ? error::INVALID_ARGUMENT
                             : kind == "unimplemented"  ? error::UNIMPLEMENTED
                             : kind == "out_of_memory"  ? error::RESOURCE_EXHAUSTED
                             : kind == "incompatible"   ? error::FAILED_PRECONDITION
                             : kind == "kernel"         ? error::UNKNOWN
                                                        : error::INTERNAL;
    return {code, failure["message"].text + (traceback.empty() ? "" : "\n" + traceback)};
  }

  static constexpr std::chrono::milliseconds kForever = std::chrono::hours(24 * 365 * 100);

  const WorkerOptions options_;
  std::atomic<bool> closed_{false};
  std::mutex mutex_;
  std::unique_ptr<Process> process_;
  std::vector<const Library*> loaded_;
  std::shared_ptr<Garbage> garbage_;
  std::int64_t last_handle_ = 0;
};

}  // namespace opwright::internal
