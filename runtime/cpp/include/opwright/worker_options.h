// How a worker is started.
#pragma once

#include <chrono>
#include <map>
#include <string>

namespace opwright {

struct WorkerOptions {
  /// The Python that has opwright and the generated packages: a path, or a name on PATH.
  /// If empty, it is OPWRIGHT_PYTHON, the active environment's, or the one on PATH.
  std::string python;
  /// Variables to add to this program's environment.
  std::map<std::string, std::string> environment;
  /// The kernels' threads. 0 leaves that to OPWRIGHT_NUM_THREADS.
  int threads = 0;
  /// How long one run may take before the process is replaced. 0 is no limit.
  /// It does not count starting the process, but does count compiling a kernel.
  std::chrono::milliseconds timeout{0};
};

}  // namespace opwright
