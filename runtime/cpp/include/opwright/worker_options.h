// How a worker is started, and what it allows.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace opwright {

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
