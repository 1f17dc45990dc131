// A child process, with a socket for its input and output and a pipe for its standard error.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "opwright/internal/shared_file.h"
#include "opwright/internal/time_budget.h"
#include "opwright/status.h"

namespace opwright::internal {

// Reads and writes fail with UNAVAILABLE, DEADLINE_EXCEEDED or CANCELLED. Whenever they wait, they
// drain standard error, so the process never blocks on it while a caller needs the process.
class Process {
 public:
  Process() = default;
  ~Process() {
    ::shutdown(socket_.get(), SHUT_RDWR);  // a forked copy of the host may have it open too
    Stop(kTimeToExit);
  }

  Status Spawn(std::vector<std::string> arguments, std::vector<std::string> environment) {
    Descriptor their_socket, their_errors;
    int ends[2];
    if (OpenSockets(ends) || !AdoptBoth(ends, socket_, their_socket) || OpenPipe(ends) ||
        !AdoptBoth(ends, errors_, their_errors) || ::fcntl(socket_.get(), F_SETFL, O_NONBLOCK) ||
        ::fcntl(errors_.get(), F_SETFL, O_NONBLOCK)) {
      return SystemError(errno);
    }
    for (int end : {socket_.get(), their_socket.get()}) {
      ::setsockopt(end, SOL_SOCKET, SO_SNDBUF, &kSocketBuffer, sizeof kSocketBuffer);
    }

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, their_socket.get(), 0);
    posix_spawn_file_actions_adddup2(&actions, their_socket.get(), 1);
    posix_spawn_file_actions_adddup2(&actions, their_errors.get(), 2);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const int code = ::posix_spawn(&pid_, arguments[0].c_str(), &actions, &attributes,
                                   Pointers(arguments).data(), Pointers(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (code) pid_ = -1;
    return code ? SystemError(code) : Status();
  }

  // An idle process has nothing to say, so anything on the socket means that it is gone.
  bool IsIdle() const {
    pollfd socket = {socket_.get(), POLLIN, 0};
    return unread_.empty() && ::poll(&socket, 1, 0) <= 0;
  }

  Status Write(std::string_view bytes, const TimeBudget& budget) {
    while (!bytes.empty()) {
      const auto sent = ::send(socket_.get(), bytes.data(),
                               std::min(bytes.size(), kLargestTransfer), MSG_NOSIGNAL);
      if (sent >= 0)
        bytes.remove_prefix(static_cast<std::size_t>(sent));
      else if (errno == EAGAIN || errno == EINTR)
        OPWRIGHT_RETURN_IF_ERROR(Wait(POLLOUT, budget));
      else
        return errors::Unavailable("");
    }
    return {};
  }

  Status Read(void* destination, std::size_t size, const TimeBudget& budget) {
    auto* next = static_cast<char*>(destination);
    while (size) {
      std::size_t count = unread_.copy(next, size);
      unread_.remove_prefix(count);
      if (count == 0 && size >= sizeof buffer_) {
        OPWRIGHT_RETURN_IF_ERROR(Receive(next, size, count, budget));
      } else if (count == 0) {
        std::size_t buffered = 0;
        OPWRIGHT_RETURN_IF_ERROR(Receive(buffer_, sizeof buffer_, buffered, budget));
        unread_ = {buffer_, buffered};
      }
      next += count;
      size -= count;
    }
    return {};
  }

  // Kills the process unless it exits within `grace`, and says how it ended.
  std::string Stop(Clock::duration grace) {
    if (pid_ < 0) return "ended";
    const pid_t pid = std::exchange(pid_, -1);
    const auto deadline = Clock::now() + grace;
    int status = 0;
    pid_t reaped;
    while ((reaped = ::waitpid(pid, &status, WNOHANG)) == 0 && Clock::now() < deadline) {
      DrainErrors();
      ::poll(nullptr, 0, 2);
    }
    if (reaped == 0) {
      ::kill(pid, SIGKILL);
      while (::waitpid(pid, &status, 0) < 0 && errno == EINTR) {
      }
    }
    DrainErrors();
    if (reaped == 0) return "stopped answering";
    if (reaped < 0) return "ended";  // the host ignores SIGCHLD, or reaps children itself
    if (WIFEXITED(status)) return "exited with status " + std::to_string(WEXITSTATUS(status));
    return "was killed by signal " + std::to_string(WTERMSIG(status));
  }

  // The end of what it wrote to standard error.
  std::string tail() const { return tail_.substr(0, tail_.find_last_not_of("\r\n ") + 1); }
  // Whether that is also copied to the host's. A Python that is only being tried stays quiet.
  void EchoErrors() { echo_ = true; }

  static constexpr std::chrono::seconds kTimeToExit{2};

  std::int64_t revision = 0;  // of the protocol, as its greeting gave it

 private:
  static constexpr int kSocketBuffer = 1 << 20;
  static constexpr std::size_t kLargestTransfer = 1 << 30, kTailSize = 4096, kPipeSize = 1 << 16;

  // Where it can, this closes on exec from the start, as another thread may spawn at any time.
#ifdef SOCK_CLOEXEC
  static int OpenSockets(int* ends) {
    return ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  }
  static int OpenPipe(int* ends) { return ::pipe2(ends, O_CLOEXEC); }
#else
  static int OpenSockets(int* ends) { return ::socketpair(AF_UNIX, SOCK_STREAM, 0, ends); }
  static int OpenPipe(int* ends) { return ::pipe(ends); }
#endif

  static bool AdoptBoth(const int (&ends)[2], Descriptor& ours, Descriptor& theirs) {
    const bool first = ours.Adopt(ends[0]);
    return theirs.Adopt(ends[1]) && first;
  }

  static std::vector<char*> Pointers(std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    for (std::string& text : strings) pointers.push_back(text.data());
    pointers.push_back(nullptr);
    return pointers;
  }

  static Status SystemError(int code) {
    return errors::Unavailable(std::generic_category().message(code));
  }

  Status Receive(char* destination, std::size_t size, std::size_t& count,
                 const TimeBudget& budget) {
    while (true) {
      OPWRIGHT_RETURN_IF_ERROR(Wait(POLLIN, budget));
      const auto received = ::recv(socket_.get(), destination, std::min(size, kLargestTransfer), 0);
      if (received > 0) {
        count = static_cast<std::size_t>(received);
        return {};
      }
      if (received == 0 || (errno != EAGAIN && errno != EINTR)) return errors::Unavailable("");
    }
  }

  Status Wait(short event, const TimeBudget& budget) {
    while (true) {
      std::chrono::milliseconds slice{};
      OPWRIGHT_RETURN_IF_ERROR(budget.Check(slice));
      pollfd watched[] = {{socket_.get(), event, 0}, {errors_.get(), POLLIN, 0}};
      ::poll(watched, 2, static_cast<int>(slice.count()));
      if (watched[1].revents) DrainErrors();
      if (watched[0].revents) return {};
    }
  }

  // One read empties a pipe of the usual size, and cannot be kept busy by a chatty process.
  void DrainErrors() {
    if (errors_.get() < 0) return;
    std::string text(kPipeSize, '\0');
    const auto count = ::read(errors_.get(), text.data(), text.size());
    if (count == 0) errors_.Close();
    if (count <= 0) return;
    text.resize(static_cast<std::size_t>(count));
    if (echo_) std::fwrite(text.data(), 1, text.size(), stderr);
    tail_ += text;
    tail_.erase(0, tail_.size() - std::min(tail_.size(), kTailSize));
  }

  pid_t pid_ = -1;
  Descriptor socket_, errors_;
  char buffer_[1 << 14];
  std::string_view unread_;
  std::string tail_;
  bool echo_ = false;
};

}  // namespace opwright::internal
