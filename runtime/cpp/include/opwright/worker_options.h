// How a worker is started, and what it allows.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace opwright {

/// Something that happened to a worker, and that its callers would not otherwise learn.
struct WorkerEvent {
  enum Kind {
    kRestart,      ///< A lost process is being replaced.
    kFailedStart,  ///< A process that no run was waiting for could not be started.
    kCopy,         ///< A large tensor could not be shared, and is copied to a process.
  };

  Kind kind;
  /// A sentence with the cause.
  std::string message;
};

/// What a worker is doing at one moment, and has done since it was made.
struct WorkerStats {
  int queued = 0;             ///< Runs that wait for a process.
  int busy = 0;               ///< Processes that are serving a run.
  int ready = 0;              ///< Processes that have started and are idle.
  std::int64_t runs = 0;      ///< Runs that have ended, well or not.
  std::int64_t failures = 0;  ///< Those that gave an error, such as a missed deadline.
  std::int64_t restarts = 0;  ///< Processes that were started in place of a lost one.
  std::int64_t copies = 0;    ///< Large tensors that were copied, since they could not be shared.
};

struct WorkerOptions {
  /// The Python that has the generated packages: a path, or a name on PATH.
  /// If empty, it is OPWRIGHT_PYTHON, the bundle's, the active environment's, or the one on PATH.
  std::string python;
  /// Variables to add to this program's environment.
  std::map<std::string, std::string> environment;
  /// The kernels' threads in each process. 0 leaves that to OPWRIGHT_NUM_THREADS, without which
  /// several processes share the cores evenly.
  int threads = 0;
  /// How long a process may run one request before it is replaced. 0 is no limit.
  /// Waiting does not count, and nor does what `setup_timeout` limits.
  std::chrono::milliseconds timeout{0};
  /// Limits starting a process, a warm-up, and what one request spends on importing, on compiling
  /// and on sending constants. 0 is no limit.
  std::chrono::milliseconds setup_timeout = std::chrono::minutes(5);
  /// How many processes serve runs in parallel. They share large constants. Runs that take or give
  /// an opaque value all go to the first.
  int processes = 1;
  /// How many runs may wait for a process. Any more get RESOURCE_EXHAUSTED.
  std::size_t queue_capacity = 4096;
  /// What one run may fetch. More is not sent, and gives OUT_OF_RANGE. 0 is half of the memory of
  /// the machine or the container, since the worker has a copy too.
  std::uint64_t max_result_bytes = 0;
  /// Is told of each event, on any thread, while a process waits. It may call `Stats`, but must not
  /// run ops or close the worker. If it is empty, events go to standard error.
  std::function<void(const WorkerEvent&)> on_event;
  /// The folder that `opwright build bundle` wrote. It is used unless a Python is named. If empty,
  /// it is the one that opwright_bundle() in CMake gave this program, if any.
  std::string bundle;
};

struct RunOptions {
  /// Limits the run from its call to its result, whatever the time goes on. A run that misses it
  /// fails alone. If it has started, its process finishes it, or is replaced if that takes long.
  std::optional<std::chrono::duration<double>> deadline;

  /// TensorFlow's way to set the deadline. 0 is none.
  void set_timeout_in_ms(std::int64_t count) {
    deadline.reset();
    if (count) deadline = std::chrono::milliseconds(count);
  }
};

}  // namespace opwright
