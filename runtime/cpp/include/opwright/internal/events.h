// Counts what happens to one worker, and tells the program of it.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <mutex>
#include <string>
#include <utility>

#include "opwright/status.h"
#include "opwright/worker_options.h"

namespace opwright::internal {

// Call it without the pool's lock, since the program's callback may ask for the counts.
class Events {
 public:
  explicit Events(const WorkerOptions& options) : options_(options) {}

  void Restarting(const std::string& cause) {
    ++restarts;
    Tell({WorkerEvent::kRestart, "replacing a worker process, which " + cause});
  }

  void FailedToStart(const std::string& cause) {
    Tell({WorkerEvent::kFailedStart, "a worker process could not be started: " + cause});
  }

  // Feeds that are copied for the same cause as the last one are only counted.
  void Copying(std::uint64_t bytes, bool is_fed, const std::string& cause) {
    ++copies;
    if (is_fed) {
      std::lock_guard<std::mutex> lock(mutex_);
      if (std::exchange(last_feed_cause_, cause) == cause) return;
    }
    Tell({WorkerEvent::kCopy,
          Spell("copying a tensor of ", bytes, " bytes to a worker process: ", cause)});
  }

  std::atomic<std::int64_t> restarts{0}, copies{0};

 private:
  void Tell(const WorkerEvent& event) const {
    if (!options_.on_event) {
      std::fprintf(stderr, "opwright: %s\n", event.message.c_str());
      return;
    }
#ifdef __cpp_exceptions
    try {
      options_.on_event(event);
    } catch (const std::exception& failure) {
      std::fprintf(stderr, "opwright: on_event threw: %s\n", failure.what());
    }
#else
    options_.on_event(event);
#endif
  }

  const WorkerOptions& options_;
  std::mutex mutex_;
  std::string last_feed_cause_;
};

}  // namespace opwright::internal
