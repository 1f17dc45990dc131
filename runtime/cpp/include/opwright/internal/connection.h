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
#include "opwright/internal/frames.h"
#include "opwright/internal/handle.h"
#include "opwright/internal/launch.h"
#include "opwright/internal/process.h"
#include "opwright/worker_options.h"

namespace opwright::internal {

class Connection {
 public:
  Connection(const WorkerOptions& options, const std::atomic<bool>& closed)
      : options_(options), closed_(closed) {}
  ~Connection() { End(); }

  // Starts a process, in place of any earlier one.
  Status Start(std::set<std::string> packages) {
    End();
    loaded_.clear();
    ledger_ = std::make_shared<Ledger>();
    searched_ = std::move(packages);
    OPWRIGHT_RETURN_IF_ERROR(Launcher(options_, closed_).Launch(searched_, process_, revision_));
    maps_files_ = revision_ > 0;
    if (revision_ == 0) return {};
    Request request("configure");
    request.Set("preparing", "true");
    request.Set("offer_above", std::to_string(std::min(kWorthAsking, ResultLimit())));
    Patience patience(options_, closed_);
    Reply reply;
    return Exchange(std::move(request), {}, patience, Patience::kSetup, reply);
  }

  void End() {
    process_.reset();
    loan_.End();
    if (ledger_) ledger_->ended = true;
  }

  bool HasProcess() const { return process_ != nullptr; }
  bool IsRunning() const { return process_ && process_->IsIdle(); }

  // Lets go of what an idle process no longer needs, or of one that has died.
  void Tidy() {
    loan_.Reuse();
    if (!IsRunning()) return End();
    if (!ledger_->HasFreed()) return;
    Patience patience(options_, closed_);
    Reply reply;
    Exchange(Request("sync"), {}, patience, Patience::kSetup, reply).IgnoreError();
  }

  // Sets `again` if another process may do better.
  Status Load(const Library* library, Patience& patience, bool& again) {
    if (std::find(loaded_.begin(), loaded_.end(), library) != loaded_.end()) return {};
    Request request("load");
    request.Set("package", Quote(library->package));
    request.Set("ops", Quote(library->ops));
    Reply reply;
    const Status status = Exchange(std::move(request), {}, patience, Patience::kSetup, reply);
    // The first workers serve no package that has its own runtime, but that brings a newer one.
    again = !status.ok() && process_ && revision_ == 0 && !searched_.count(library->package);
    if (again) End();
    if (status.ok()) loaded_.push_back(library);
    return status;
  }

  void ReuseLoan() { loan_.Reuse(); }
  // Starts a request that may have tensors. Large ones that are fed go by the loan.
  Request NewRequest(const char* verb) { return Request(verb, maps_files_ ? &loan_ : nullptr); }

  // If the process cannot reach this one's files, it is sent their bytes from now on.
  bool StopsSharing(const Reply& reply) {
    return reply["error"]["kind"].text == "unreachable" && std::exchange(maps_files_, false);
  }

  // `nodes` are those of the request, in order.
  Status Exchange(Request request, const std::vector<const Node*>& nodes, Patience& patience,
                  Patience::Phase phase, Reply& reply) {
    if (const std::string handles = ledger_->TakeFreed(); !handles.empty()) {
      request.Set("free", "[" + handles + "]");
    }
    if (!request.IsWithinLimits()) {
      return {error::RESOURCE_EXHAUSTED, "the graph is too large for one request"};
    }
    patience.is_replaceable = ledger_->results == 0;
    patience.stretch = stretch_;
    patience.Enter(phase);
    auto running = nodes.begin();
    Status refusal;

    // If an exception cuts the exchange short, the process goes with it.
    std::unique_ptr<Process> process = std::move(process_);
    Status status = request.WriteTo(*process, patience);
    while (status.ok() && (status = reply.ReadFrom(*process, patience)).ok()) {
      if (reply["running"].kind == Json::kInteger) {
        while (running != nodes.end() && (*running)->id() != reply["running"].integer) ++running;
      } else if (reply["preparing"].kind == Json::kBool) {
        patience.Enter(reply["preparing"].integer ? Patience::kSetup : phase);
      } else if (reply["offer"].kind == Json::kArray) {
        refusal = reply.Reserve(ResultLimit());
        status = Request::Answer(refusal.ok()).WriteTo(*process, patience);
      } else {
        break;
      }
    }
    process_ = std::move(process);
    patience.Enter(Patience::kNone);

    // A first run may be slow for a reason that a new process would meet again, and for ever.
    if (errors::IsCancelled(status)) stretch_ *= 2;
    if (status.ok() && !nodes.empty()) stretch_ = 1;
    if (!status.ok()) return Abandon(status, running == nodes.end() ? nullptr : *running);
    if (reply["retained"].integer) loan_.End();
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
    return {cause.code(), "the worker " + what};
  }

 private:
  // Below this, asking costs more than a refusal would save.
  static constexpr std::uint64_t kWorthAsking = 4 << 20;

  std::uint64_t ResultLimit() const {
    if (options_.max_result_bytes) return options_.max_result_bytes;
    static const auto pages = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES));
    return pages / 2 * static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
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
  const std::atomic<bool>& closed_;
  std::unique_ptr<Process> process_;
  std::set<std::string> searched_;  // the packages in which its worker was looked for
  std::int64_t revision_ = 0;
  std::int64_t stretch_ = 1;
  bool maps_files_ = false;
  Loan loan_;
  std::vector<const Library*> loaded_;
  std::shared_ptr<Ledger> ledger_;
  std::int64_t last_handle_ = 0;
};

}  // namespace opwright::internal
