// Finds a Python, and starts a worker in it.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "opwright/internal/bundle.h"
#include "opwright/internal/frames.h"
#include "opwright/internal/process.h"
#include "opwright/internal/system_limits.h"
#include "opwright/worker_options.h"

extern "C" char** environ;

namespace opwright::internal {

class Launcher {
 public:
  Launcher(const WorkerOptions& options, const std::atomic<bool>& cancelled)
      : options_(options), environment_(options.environment), cancelled_(cancelled) {
    if (options.threads > 0) environment_[kThreads] = std::to_string(options.threads);
    for (char** entry = environ; entry && *entry; ++entry) {
      const std::string_view text = *entry;
      const auto equals = text.find('=');
      if (equals != text.npos)
        environment_.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    if (options.processes > 1 && Variable(kThreads).empty()) {
      environment_[kThreads] = std::to_string(std::max(1, UsableCores() / options.processes));
    }
  }

  // Each of the packages may carry a runtime, and with it a worker.
  Status Launch(const std::set<std::string>& packages, std::unique_ptr<Process>& process) const {
    std::vector<std::string> modules = {"opwright_runtime._worker"};
    for (const std::string& package : packages) modules.push_back(package + "._runtime._worker");
    std::string tried;
    for (const auto& [origin, python] : Candidates()) {
      for (const std::string& module : modules) {
        auto candidate = std::make_unique<Process>();
        const Status spawned = Spawn(python, module, modules, *candidate);
        const Status status = spawned.ok() ? Greet(*candidate) : spawned;
        if (status.ok()) {
          process = std::move(candidate);
          return {};
        }
        if (cancelled_) return {error::CANCELLED, "the worker was closed while it started"};
        tried += "\n  " + python + " (" + origin + "): " + status.message();
        // Where the fault is the Python's, another module would do no better.
        if (!spawned.ok() || errors::IsDeadlineExceeded(status)) break;
      }
    }
    return errors::Unavailable(
        "found no Python that can run opwright's worker. Set OPWRIGHT_PYTHON to one that has the "
        "ops' package installed, or use a bundle. Tried:" +
        tried);
  }

 private:
  static constexpr std::int64_t kProtocol = 1;
  static constexpr const char* kThreads = "OPWRIGHT_NUM_THREADS";
  static constexpr std::string_view kMarker{"\0opwright-worker\n", 17};

  struct Candidate {
    std::string origin, python;
  };

  std::string Variable(const char* name) const {
    const auto found = environment_.find(name);
    return found == environment_.end() ? "" : found->second;
  }

  std::vector<Candidate> Candidates() const {
    if (!options_.python.empty()) return {{"WorkerOptions::python", options_.python}};
    if (std::string python = Variable("OPWRIGHT_PYTHON"); !python.empty()) {
      return {{"OPWRIGHT_PYTHON", python}};
    }
    const std::string bundle = options_.bundle.empty() ? ProgramBundle() : options_.bundle;
    if (!bundle.empty()) return {{DescribeBundle(bundle), bundle + "/bin/python"}};
    std::vector<Candidate> candidates;
    for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
      if (!Variable(name).empty()) candidates.push_back({name, Variable(name) + "/bin/python"});
    }
    for (const char* name : {"python3", "python"}) candidates.push_back({"PATH", name});
    return candidates;
  }

  // Empty entries, which mean the working directory to a shell, are passed over.
  std::string Locate(const std::string& name) const {
    if (name.find('/') != name.npos) return name;
    const std::string folders = Variable("PATH") + ":";
    for (std::size_t start = 0, end; (end = folders.find(':', start)) != name.npos;
         start = end + 1) {
      const std::string path = folders.substr(start, end - start) + "/" + name;
      if (end > start && ::access(path.c_str(), X_OK) == 0) return path;
    }
    return "";
  }

  // The worker is told of all the modules, and hands over to the newest.
  Status Spawn(const std::string& python, const std::string& module,
               const std::vector<std::string>& modules, Process& process) const {
    const std::string path = Locate(python);
    if (path.empty()) return errors::Unavailable("not found on PATH");
    std::vector<std::string> variables;
    for (const auto& [name, value] : environment_) variables.push_back(name + "=" + value);
    std::vector<std::string> command = {path, "-P", "-m", module};
    command.insert(command.end(), modules.begin(), modules.end());
    return process.Spawn(std::move(command), std::move(variables));
  }

  Status Greet(Process& process) const {
    Reply hello;
    const Status status = ReadHello(process, hello);
    if (!status.ok()) {
      const bool gone = errors::IsUnavailable(status);
      const std::string ending = process.Stop(gone ? Process::kTimeToExit : Clock::duration());
      const std::string tail = process.tail();
      const std::string reason = status.message().empty() ? ending : status.message();
      return {status.code(), tail.empty() ? reason : reason + ": " + tail};
    }
    for (const Json& protocol : hello["protocols"].items) {
      if (protocol.integer != kProtocol) continue;
      process.revision = hello["revision"].integer;
      if (process.revision < 1) {
        return errors::Unavailable(
            "its worker is that of opwright 0.1: generate its package with "
            "0.2 or later");
      }
      process.EchoErrors();
      return {};
    }
    return errors::Unavailable("its opwright does not speak protocol " + std::to_string(kProtocol) +
                               "; install the version that this program was built with");
  }

  Status ReadHello(Process& process, Reply& hello) const {
    TimeBudget budget(options_, cancelled_);
    budget.Enter(TimeBudget::kSetup);
    // The marker's first byte is nowhere else in it, so a mismatch can only restart it.
    for (std::size_t matched = 0; matched < kMarker.size();) {
      char byte;
      OPWRIGHT_RETURN_IF_ERROR(process.Read(&byte, 1, budget));
      matched = byte == kMarker[matched] ? matched + 1 : byte == kMarker[0];
    }
    return hello.ReadFrom(process, budget);
  }

  const WorkerOptions& options_;
  std::map<std::string, std::string> environment_;
  const std::atomic<bool>& cancelled_;
};

}  // namespace opwright::internal
