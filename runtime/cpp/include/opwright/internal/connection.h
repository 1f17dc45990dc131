// One worker process at a time. One thread at a time uses it.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "opwright/graph.h"
#include "opwright/internal/events.h"
#include "opwright/internal/frames.h"
#include "opwright/internal/handle.h"
#include "opwright/internal/launch.h"
#include "opwright/internal/process.h"
#include "opwright/internal/system_limits.h"
#include "opwright/worker_options.h"

namespace opwright::internal {

class Connection {
 public:
  Connection(const WorkerOptions& options, Events& events, const std::atomic<bool>& closed)
      : options_(options), events_(events), closed_(closed) {}
  ~Connection() { End(); }

  // Starts a process, in place of any earlier one.
  Status Start(const std::set<std::string>& packages) {
    End();
    if (!why_lost_.empty()) events_.Restarting(std::exchange(why_lost_, ""));
    loaded_.clear();
    ledger_ = std::make_shared<Ledger>();
    OPWRIGHT_RETURN_IF_ERROR(Launcher(options_, closed_).Launch(packages, process_));
    why_lost_ = "was stopped after an exception";  // unless `Abandon` says otherwise
    why_unreachable_.clear();
    Request request("configure");
    request.Set("preparing", "true");
    request.Set("offer_above", std::to_string(std::min(kWorthAsking, ResultLimit())));
    TimeBudget budget(options_, closed_);
    Reply reply;
    return Exchange(std::move(request), {}, budget, TimeBudget::kSetup, reply);
  }

  void End() {
    process_.reset();
    feed_buffer_.End();
    if (ledger_) ledger_->ended = true;
  }

  bool HasProcess() const { return process_ != nullptr; }
  // Whether the process is idle. One that has died is ended.
  bool CheckRunning() {
    if (process_ && !process_->IsIdle()) Abandon(errors::Unavailable()).IgnoreError();
    return HasProcess();
  }

  // An older worker would take a plain number for a tensor, and give another dtype.
  Status RequireLiterals(const std::string& op) const {
    if (process_->revision >= 2) return {};
    return errors::FailedPrecondition(
        op, ": the worker is that of opwright 0.2, and cannot promote a plain number: generate ",
        "every package with 0.3 or later");
  }

  // Lets go of what an idle process no longer needs, or of one that has died.
  void FreeMemory() {
    feed_buffer_.Reuse();
    if (!CheckRunning() || !ledger_->HasFreed()) return;
    TimeBudget budget(options_, closed_);
    Reply reply;
    Exchange(Request("sync"), {}, budget, TimeBudget::kSetup, reply).IgnoreError();
  }

  Status Load(const Library* library, TimeBudget& budget) {
    if (std::find(loaded_.begin(), loaded_.end(), library) != loaded_.end()) return {};
    Request request("load");
    request.Set("package", Quote(library->package));
    request.Set("ops", Quote(library->ops));
    request.Set("version", Quote(library->version));
    Reply reply;
    const Status status = Exchange(std::move(request), {}, budget, TimeBudget::kSetup, reply);
    if (status.ok()) loaded_.push_back(library);
    return status;
  }

  void ReuseFeedBuffer() { feed_buffer_.Reuse(); }
  // Starts a request that may have tensors. Large ones that are fed go in the feed buffer.
  Request NewRequest(const char* verb) {
    return Request(verb, why_unreachable_.empty() ? &feed_buffer_ : nullptr,
                   process_->revision >= 2);
  }

  // If the process cannot reach this one's files, it is sent their bytes from now on.
  bool StopsSharing(const Reply& reply) {
    if (reply["error"]["kind"].text != "unreachable" || !why_unreachable_.empty()) return false;
    why_unreachable_ = reply["error"]["message"].text;
    return true;
  }

  // `nodes` are those of the request, in order.
  Status Exchange(Request request, const std::vector<const Node*>& nodes, TimeBudget& budget,
                  TimeBudget::Phase phase, Reply& reply) {
    if (const std::string handles = ledger_->TakeFreed(); !handles.empty()) {
      request.Set("free", "[" + handles + "]");
    }
    if (!request.IsWithinLimits()) {
      return {error::RESOURCE_EXHAUSTED, "the graph is too large for one request"};
    }
    for (const Request::Copy& copy : request.copies) {
      const char* no_room = "there is no shared memory for it";
      events_.Copying(copy.bytes, copy.is_fed,
                      why_unreachable_.empty() ? no_room : why_unreachable_);
    }
    budget.is_replaceable = ledger_->results == 0;
    budget.abandoned_run_factor = abandoned_run_factor_;
    budget.Enter(phase);
    auto running = nodes.begin();
    Status refusal;

    // If an exception cuts the exchange short, the process goes with it.
    std::unique_ptr<Process> process = std::move(process_);
    Status status = request.WriteTo(*process, budget);
    while (status.ok() && (status = reply.ReadFrom(*process, budget)).ok()) {
      if (reply["running"].kind == Json::kInteger) {
        while (running != nodes.end() && (*running)->id() != reply["running"].integer) ++running;
      } else if (reply["preparing"].kind == Json::kBool) {
        budget.Enter(reply["preparing"].integer ? TimeBudget::kSetup : phase);
      } else if (reply["offer"].kind == Json::kArray) {
        refusal = reply.Reserve(ResultLimit());
        status = Request::Answer(refusal.ok()).WriteTo(*process, budget);
      } else {
        break;
      }
    }
    process_ = std::move(process);
    budget.Enter(TimeBudget::kNone);

    // An abandoned run gets twice as long next time, since every new process may be as slow.
    if (errors::IsCancelled(status)) abandoned_run_factor_ *= 2;
    if (status.ok() && !nodes.empty()) abandoned_run_factor_ = 1;
    if (!status.ok()) return Abandon(status, running == nodes.end() ? nullptr : *running);
    if (reply["retained"].integer) feed_buffer_.End();
    OPWRIGHT_RETURN_IF_ERROR(refusal);
    return reply["error"].kind == Json::kMissing ? Status() : ToStatus(reply["error"]);
  }

  std::shared_ptr<Handle> NewHandle() { return Adopt(++last_handle_); }
  std::shared_ptr<Handle> Adopt(std::int64_t id) { return std::make_shared<Handle>(ledger_, id); }
  const Ledger* ledger() const { return ledger_.get(); }

  // Ends a process that can no longer be followed, and says what became of it.
  Status Abandon(const Status& cause, const Node* running = nullptr) {
    const bool gone = errors::IsUnavailable(cause);
    std::string what = process_->Stop(gone ? Process::kTimeToExit : Clock::duration());
    if (!gone) what = cause.message();
    if (running)
      what += " while running " + running->type_string() + " ('" + running->name() + "')";
    if (!process_->tail().empty()) what += ". Its last output:\n" + process_->tail();
    End();
    why_lost_ = what;
    return {cause.code(), "the worker " + what};
  }

 private:
  // Below this, asking costs more than a refusal would save.
  static constexpr std::uint64_t kWorthAsking = 4 << 20;

  std::uint64_t ResultLimit() const {
    if (options_.max_result_bytes) return options_.max_result_bytes;
    static const std::uint64_t memory = UsableMemory();
    return memory / 2;  // the worker has a copy too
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

  const WorkerOptions& options_;
  Events& events_;
  const std::atomic<bool>& closed_;
  std::unique_ptr<Process> process_;
  std::int64_t abandoned_run_factor_ = 1;
  std::string why_lost_;
  std::string why_unreachable_;  // empty while the process can map this one's files
  FeedBuffer feed_buffer_;
  std::vector<const Library*> loaded_;
  std::shared_ptr<Ledger> ledger_;
  std::int64_t last_handle_ = 0;
};

}  // namespace opwright::internal
