// When to stop waiting for a process.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>

#include "opwright/status.h"
#include "opwright/worker_options.h"

namespace opwright::internal {

using Clock = std::chrono::steady_clock;

inline constexpr std::chrono::milliseconds kForever = std::chrono::hours(24 * 365 * 100);

// The time that a process may spend on one job: so much to get ready, and so much to run.
class TimeBudget {
 public:
  enum Phase { kNone, kSetup, kRun };

  TimeBudget(const WorkerOptions& options, const std::atomic<bool>& closed)
      : limits_{kForever, Limit(options.setup_timeout), Limit(options.timeout)}, closed_(closed) {}

  // Charges the time from now on to this phase.
  void Enter(Phase next) {
    spent_[phase_] = Spent();
    since_ = Clock::now();
    phase_ = next;
  }

  // An error if it is time to stop. Otherwise `wait` is how long until the next check.
  Status Check(std::chrono::milliseconds& wait) const {
    if (closed_) return {error::CANCELLED, "was closed"};
    const Clock::duration spent = Spent();
    const bool is_overdue = phase_ == kRun && spent >= kAfterAbandon * abandoned_run_factor;
    if (abandoned && is_replaceable && is_overdue) {
      return {error::CANCELLED, "was stopped, since nobody waited for its run"};
    }
    if (spent >= limits_[phase_]) {
      return errors::DeadlineExceeded("timed out after ", limits_[phase_].count(), " ms",
                                      phase_ == kRun ? "" : " of getting ready");
    }
    wait = std::min(std::chrono::ceil<std::chrono::milliseconds>(limits_[phase_] - spent), kSlice);
    return {};
  }

  std::atomic<bool> abandoned{false};  // the caller has left
  bool is_replaceable = false;         // the process has nothing that another could not be sent
  std::int64_t abandoned_run_factor = 1;  // multiplies the time that an abandoned run may take

 private:
  static constexpr std::chrono::milliseconds kSlice{50};
  // A new process takes about this long, so a shorter run is cheaper to wait for.
  static constexpr std::chrono::seconds kAfterAbandon{2};

  static std::chrono::milliseconds Limit(std::chrono::milliseconds given) {
    return given > given.zero() && given < kForever ? given : kForever;
  }
  Clock::duration Spent() const { return spent_[phase_] + (Clock::now() - since_); }

  const std::chrono::milliseconds limits_[3];
  const std::atomic<bool>& closed_;
  Clock::duration spent_[3] = {};
  Clock::time_point since_ = Clock::now();
  Phase phase_ = kNone;
};

}  // namespace opwright::internal
