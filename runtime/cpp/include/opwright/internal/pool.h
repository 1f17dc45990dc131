// A worker's queue, and the processes that serve it.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "opwright/internal/run_request.h"

namespace opwright::internal {

// Each slot has a process, and a thread that starts it, sends requests and reads replies. A caller
// can therefore leave at its deadline, and the reply is still read. A caller with no deadline that
// finds a slot idle talks to the process itself, which saves waking the thread.
class Pool {
 public:
  using Shared = std::shared_ptr<const GraphRun>;

  explicit Pool(WorkerOptions options) : options_(std::move(options)) {
    for (int index = 0; index < options_.processes; ++index) slots_.emplace_back(*this, index);
  }
  ~Pool() { Close(); }

  Status Run(const Shared& run, const RunOptions& limits, Clock::time_point start,
             std::vector<Tensor>& results) {
    const auto job =
        std::make_shared<Job>(*this, run, run->has_opaque_value ? kFirst : kAny, false);
    Lock lock(mutex_);
    const Status status = Await(job, limits, start, lock);
    ++counts_.runs;
    if (status.ok()) {
      results = std::move(job->results);
    } else {
      ++counts_.failures;
    }
    return status;
  }

  WorkerStats Stats() {
    Lock lock(mutex_);
    WorkerStats stats = counts_;
    stats.queued = static_cast<int>(waiting_.size());
    for (const Slot& slot : slots_) {
      if (slot.ready) ++(slot.serving ? stats.busy : stats.ready);
    }
    stats.restarts = events_.restarts;
    stats.copies = events_.copies;
    return stats;
  }

  // Does the run in each process in turn, so that the others go on serving, and remembers it.
  Status WarmUp(const Shared& run, const void* owner) {
    Lock lock(mutex_);
    for (Slot& slot : slots_) {
      if (!Suits(*run, slot)) continue;
      OPWRIGHT_RETURN_IF_ERROR(
          Await(std::make_shared<Job>(*this, run, slot.index, true), {}, {}, lock));
    }
    OPWRIGHT_RETURN_IF_ERROR(CheckOpen());
    warm_ups_.push_back({run, owner, 0});
    Wake();
    return {};
  }

  void ForgetWarmUps(const void* owner) {
    Lock lock(mutex_);
    EraseIf(warm_ups_, [&](const WarmUpEntry& entry) { return entry.owner == owner; });
  }

  // Runs in progress fail, and so do all later ones.
  void Close() {
    std::call_once(closing_, [&] {
      Lock lock(mutex_);
      closed_ = true;
      Fail([](const Job&) { return true; }, {error::CANCELLED, "the worker was closed"});
      for (Slot& slot : slots_) slot.signal.notify_one();
      lock.unlock();
      for (Slot& slot : slots_) {
        if (slot.thread.joinable()) slot.thread.join();
      }
    });
  }

  // False in a forked copy of the host, which has none of the threads.
  bool IsOurs() const { return host_ == ::getpid(); }
  const WorkerOptions& options() const { return options_; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // The first process holds every opaque value, so that any two can meet in one op.
  static constexpr int kAny = -1, kFirst = 0;
  // A warm-up is given up when this many processes in a row have died in it.
  static constexpr int kMaxWarmUpCrashes = 3;
  // A run is tried again if its process had died while idle, or could not map one of its files.
  static constexpr int kMaxTries = 16;
  static constexpr std::chrono::seconds kPoll{1};

  struct Job {
    Job(Pool& pool, Shared what, int where, bool warming)
        : run(std::move(what)),
          slot(where),
          is_warm_up(warming),
          budget(pool.options_, pool.closed_) {}

    const Shared run;
    const int slot;
    const bool is_warm_up;
    TimeBudget budget;
    std::vector<Tensor> results;
    Status status;
    int tries = 0;
    bool done = false;
    std::condition_variable finished;
  };

  struct Slot {
    Slot(Pool& pool, int number)
        : index(number), connection(pool.options_, pool.events_, pool.closed_) {}

    const int index;
    Connection connection;  // only for the thread that set `busy`
    std::thread thread;
    std::condition_variable signal;
    bool busy = false, serving = false, ready = false, starting = false, signalled = false;
    int failed_starts = 0;
    Clock::time_point next_start;
    std::vector<std::weak_ptr<const GraphRun>> warmed;
  };

  struct WarmUpEntry {
    Shared run;
    const void* owner;
    int crashes;
  };

  template <typename Items, typename Test>
  static void EraseIf(Items& items, Test test) {
    items.erase(std::remove_if(items.begin(), items.end(), test), items.end());
  }

  static bool Suits(const GraphRun& run, const Slot& slot) {
    return !run.has_opaque_value || slot.index == kFirst;
  }
  static bool Suits(const Job& job, const Slot& slot) {
    return job.slot == kAny || job.slot == slot.index;
  }

  // Every function from here on is called with the lock held. Only `Unlocked` releases it.

  Status CheckOpen() const {
    if (slots_.empty()) return errors::InvalidArgument("a worker needs at least 1 process");
    return closed_ ? errors::FailedPrecondition("the worker is closed") : Status();
  }

  Status Await(const std::shared_ptr<Job>& job, const RunOptions& limits, Clock::time_point start,
               Lock& lock) {
    OPWRIGHT_RETURN_IF_ERROR(CheckOpen());
    if (limits.deadline && !(limits.deadline->count() > 0)) return Missed(limits, false);
    OPWRIGHT_RETURN_IF_ERROR(Admit(*job));
    if (Slot* slot = limits.deadline ? nullptr : FreeSlot(*job)) {
      Serve(*slot, job, lock);
      if (closed_) slot->signal.notify_one();
    } else {
      waiting_.push_back(job);
    }
    Wake();
    const auto left =
        std::min<std::chrono::duration<double>>(limits.deadline.value_or(kForever), kForever);
    const auto end = start + std::chrono::duration_cast<Clock::duration>(left);
    if (job->finished.wait_until(lock, end, [&] { return job->done; })) return job->status;
    job->budget.abandoned = true;
    const auto place = std::find(waiting_.begin(), waiting_.end(), job);
    if (place == waiting_.end()) return Missed(limits, true);
    waiting_.erase(place);
    return Missed(limits, false);
  }

  static Status Missed(const RunOptions& limits, bool started) {
    return errors::DeadlineExceeded("the deadline of ", limits.deadline->count() * 1000,
                                    " ms passed while the run was ",
                                    started ? "in progress" : "waiting for a process");
  }

  Status Admit(const Job& job) {
    std::size_t unfinished = waiting_.size();
    for (const Slot& slot : slots_) unfinished += slot.serving;
    if (!job.is_warm_up && unfinished >= slots_.size() &&
        unfinished - slots_.size() >= options_.queue_capacity) {
      return errors::ResourceExhausted("the worker's queue is full: it has ", slots_.size(),
                                       " processes, and room for ", options_.queue_capacity,
                                       " more runs");
    }
    job.run->graph->AddPackagesTo(packages_);
    for (Slot& slot : slots_) {
      if (!slot.thread.joinable()) Open(slot);
    }
    return {};
  }

  // The thread takes none of the program's signals.
  void Open(Slot& slot) {
    struct Blocked {
      Blocked() {
        sigset_t all;
        sigfillset(&all);
        ::pthread_sigmask(SIG_SETMASK, &all, &before);
      }
      ~Blocked() { ::pthread_sigmask(SIG_SETMASK, &before, nullptr); }
      sigset_t before;
    } blocked;
    slot.thread = std::thread([this, &slot] { Work(slot); });
  }

  // An idle slot for the calling thread, or null. As in `Wake`, the first slot is picked last.
  Slot* FreeSlot(const Job& job) {
    for (auto slot = slots_.rbegin(); waiting_.empty() && slot != slots_.rend(); ++slot) {
      if (Suits(job, *slot) && slot->ready && !slot->busy && !DueWarmUp(*slot)) return &*slot;
    }
    return nullptr;
  }

  // Wakes each slot that has upkeep to do, and one more for the next run. The first slot is picked
  // last, because runs with opaque values can use no other.
  void Wake() {
    bool found = false;
    for (auto slot = slots_.rbegin(); slot != slots_.rend(); ++slot) {
      if (slot->busy || slot->signalled) continue;
      const bool has_upkeep = slot->ready ? DueWarmUp(*slot) != nullptr : ShouldStart(*slot);
      const bool has_job =
          !has_upkeep && !found && slot->ready && FirstFor(*slot) != waiting_.end();
      found |= has_job;
      slot->signalled = has_upkeep || has_job;
      if (slot->signalled) slot->signal.notify_one();
    }
  }

  void Work(Slot& slot) {
    Lock lock(mutex_);
    while (!closed_ || slot.busy) {
      slot.signalled = false;
      if (!slot.busy && DoNext(slot, lock)) continue;
      const bool timed_out = slot.signal.wait_for(lock, kPoll) == std::cv_status::timeout;
      if (timed_out && !closed_ && !slot.busy && slot.ready) {
        Upkeep(slot, lock, [&] { slot.connection.FreeMemory(); });
      }
    }
    Upkeep(slot, lock, [&] { slot.connection.End(); });
  }

  bool DoNext(Slot& slot, Lock& lock) {
    if (!slot.ready) {
      if (!ShouldStart(slot)) return false;
      Start(slot, lock);
    } else if (const Shared run = DueWarmUp(slot)) {
      Repeat(slot, run, lock);
    } else if (const auto first = FirstFor(slot); first != waiting_.end()) {
      const std::shared_ptr<Job> job = *first;
      waiting_.erase(first);
      Serve(slot, job, lock);
    } else {
      return false;
    }
    return true;
  }

  template <typename Task>
  Status Unlocked(Slot& slot, Lock& lock, Task task) {
    slot.busy = true;
    if (!waiting_.empty()) Wake();
    lock.unlock();
    Status status;
#ifdef __cpp_exceptions
    try {
      status = task();
    } catch (const std::exception& failure) {
      status = errors::ResourceExhausted("there is no memory for the run: ", failure.what());
    }
#else
    status = task();
#endif
    lock.lock();
    slot.busy = false;
    slot.ready = slot.connection.HasProcess();
    return status;
  }

  // As `Unlocked`, for a task whose outcome nobody waits for.
  template <typename Task>
  void Upkeep(Slot& slot, Lock& lock, Task task) {
    const auto with_status = [&] {
      task();
      return Status();
    };
    Unlocked(slot, lock, with_status).IgnoreError();
  }

  void Serve(Slot& slot, const std::shared_ptr<Job>& job, Lock& lock) {
    const auto phase = job->is_warm_up ? TimeBudget::kSetup : TimeBudget::kRun;
    bool again = false;
    slot.serving = !job->is_warm_up;
    const Status status = Unlocked(slot, lock, [&]() -> Status {
      again = !slot.connection.CheckRunning();  // one that dies while idle costs no run
      if (again) return errors::Unavailable("the worker has ended");
      slot.connection.ReuseFeedBuffer();
      return RunRequest(*job->run, slot.connection)
          .Execute(job->budget, phase, job->results, again);
    });
    slot.serving = false;
    if (again && ++job->tries < kMaxTries && !closed_ && !job->budget.abandoned) {
      return waiting_.push_front(job);
    }
    if (job->is_warm_up) {
      EraseIf(slot.warmed, [](const auto& run) { return run.expired(); });
      slot.warmed.push_back(job->run);
    }
    Finish(*job, status);
  }

  // Nobody waits for a warm-up in a new process, and a real run reports any error.
  void Repeat(Slot& slot, const Shared& run, Lock& lock) {
    const auto job = std::make_shared<Job>(*this, run, slot.index, true);
    Serve(slot, job, lock);
    if (!job->done) return waiting_.pop_front();  // it is still due
    for (WarmUpEntry& entry : warm_ups_) {
      if (entry.run == run) entry.crashes = slot.ready ? 0 : entry.crashes + 1;
    }
    EraseIf(warm_ups_, [](const WarmUpEntry& entry) { return entry.crashes >= kMaxWarmUpCrashes; });
  }

  void Start(Slot& slot, Lock& lock) {
    slot.warmed.clear();
    slot.starting = true;
    const Status status =
        Unlocked(slot, lock, [&slot, known = packages_] { return slot.connection.Start(known); });
    slot.starting = false;
    slot.failed_starts = slot.ready ? 0 : slot.failed_starts + 1;
    if (slot.ready) return;
    slot.next_start = Clock::now() + kPoll * (1 << std::min(slot.failed_starts - 1, 5));
    const std::size_t waited = waiting_.size();
    Fail([&](const Job& job) { return DependsOn(job, slot); }, status);
    if (waiting_.size() < waited || closed_) return;
    Upkeep(slot, lock, [&] { events_.FailedToStart(status.message()); });
  }

  bool ShouldStart(const Slot& slot) const {
    // With several processes or with warm-ups, a lost one is replaced before a run needs it.
    const bool replaces_at_once = slots_.size() > 1 || !warm_ups_.empty();
    return (replaces_at_once && Clock::now() >= slot.next_start) ||
           std::any_of(waiting_.begin(), waiting_.end(),
                       [&](const auto& job) { return DependsOn(*job, slot); });
  }

  // Whether no other slot serves the job now, or is likely to soon.
  bool DependsOn(const Job& job, const Slot& slot) const {
    if (job.slot != kAny) return job.slot == slot.index;
    return std::none_of(slots_.begin(), slots_.end(), [&](const Slot& other) {
      return &other != &slot && (other.ready || (other.starting && !other.failed_starts));
    });
  }

  Shared DueWarmUp(const Slot& slot) const {
    for (const WarmUpEntry& entry : warm_ups_) {
      const auto is_it = [&](const auto& run) { return run.lock() == entry.run; };
      if (Suits(*entry.run, slot) && std::none_of(slot.warmed.begin(), slot.warmed.end(), is_it)) {
        return entry.run;
      }
    }
    return nullptr;
  }

  std::deque<std::shared_ptr<Job>>::iterator FirstFor(const Slot& slot) {
    return std::find_if(waiting_.begin(), waiting_.end(),
                        [&](const auto& job) { return Suits(*job, slot); });
  }

  template <typename Test>
  void Fail(Test test, const Status& status) {
    for (const auto& job : waiting_) {
      if (test(*job)) Finish(*job, status);
    }
    EraseIf(waiting_, [](const auto& job) { return job->done; });
  }

  static void Finish(Job& job, const Status& status) {
    job.status = status;
    job.done = true;
    job.finished.notify_one();
  }

  const WorkerOptions options_;
  Events events_{options_};
  WorkerStats counts_;  // of runs and failures
  const pid_t host_ = ::getpid();
  std::atomic<bool> closed_{false};
  std::once_flag closing_;
  std::mutex mutex_;
  std::deque<Slot> slots_;
  std::deque<std::shared_ptr<Job>> waiting_;
  std::vector<WarmUpEntry> warm_ups_;
  std::set<std::string> packages_;  // of the ops so far; any may bring the worker's own code
};

// Owns a pool. A forked copy of the host leaves its parent's alone, and makes another.
class PoolOwner {
 public:
  explicit PoolOwner(WorkerOptions options) : pool_(new Pool(std::move(options))) {}
  PoolOwner(const PoolOwner&) = delete;
  PoolOwner& operator=(const PoolOwner&) = delete;
  ~PoolOwner() {
    if (pool_.load()->IsOurs()) delete pool_.load();
  }

  Pool& get() {
    Pool* pool = pool_;
    if (pool->IsOurs()) return *pool;
    auto fresh = std::make_unique<Pool>(pool->options());
    return pool_.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
  }

 private:
  std::atomic<Pool*> pool_;
};

}  // namespace opwright::internal
