// Times calls from C++, each beside a child process that only moves the same bytes over pipes.
// Prints a line for each: its name, our seconds, and the pipe's. Each is the best round's median.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>
#include <vector>

#include "opwright/client_session.h"
#include "opwright/ops/standard_ops.h"

using namespace opwright;

constexpr int kRounds = 5;
constexpr int64 kColumns = 64, kMegabyte = 1 << 20, kRowsPerMegabyte = kMegabyte / 4 / kColumns;

template <typename Transfer>
static void Move(Transfer transfer, int descriptor, char* bytes, int64 size) {
  for (ssize_t count; size > 0; bytes += count, size -= count) {
    if ((count = transfer(descriptor, bytes, static_cast<size_t>(size))) <= 0) _exit(0);
  }
}

class Echo {
 public:
  Echo() {
    if (pipe2(down_, O_CLOEXEC) || pipe2(up_, O_CLOEXEC)) std::abort();
    for (int end : {down_[1], up_[1]}) fcntl(end, F_SETPIPE_SZ, kMegabyte);
    if (fork() != 0) return;
    close(down_[1]);
    for (int64 sizes[2];;) {
      Move(read, down_[0], reinterpret_cast<char*>(sizes), sizeof sizes);
      Move(read, down_[0], buffer_.data(), sizes[0]);
      Move(write, up_[1], buffer_.data(), sizes[1]);
    }
  }
  ~Echo() { close(down_[1]); }

  void Exchange(int64 sent, int64 received) {
    int64 sizes[] = {sent, received};
    Move(write, down_[1], reinterpret_cast<char*>(sizes), sizeof sizes);
    Move(write, down_[1], buffer_.data(), sent);
    Move(read, up_[0], buffer_.data(), received);
  }

 private:
  int down_[2], up_[2];
  std::vector<char> buffer_ = std::vector<char>(256 * kMegabyte);
};

template <typename Work>
static double MedianSeconds(int repeats, Work work) {
  std::vector<double> times;
  for (int i = 0; i < repeats; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

static Tensor Table(int64 rows) { return Input::Initializer(1.f, {rows, kColumns}).tensor; }

// Of this process and of all its children, which are the worker and the echo.
static int64 ResidentBytes() {
  std::vector<std::string> pids = {"self"};
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream children(thread.path() / "children");
    for (std::string pid; children >> pid;) pids.push_back(pid);
  }
  int64 total = 0, size, pages;
  for (const std::string& pid : pids) {
    if (std::ifstream("/proc/" + pid + "/statm") >> size >> pages) total += pages * getpagesize();
  }
  return total;
}

int main() {
  Echo echo;
  Scope root = Scope::NewRootScope();
  ClientSession session(root);
  std::vector<Tensor> outputs;
  auto run = [&](const ClientSession::FeedType& feeds, const Output& fetch) {
    OPWRIGHT_CHECK_OK(session.Run(feeds, {fetch}, &outputs));
  };
  // Calls take the `feeds` in turn. The pipe moves the bytes of the first.
  using Feeds = std::vector<ClientSession::FeedType>;
  auto report = [&](const char* name, int repeats, const Feeds& feeds, const Output& y) {
    run(feeds[0], y);
    int64 sent = 0;
    for (const auto& [output, fed] : feeds[0]) sent += static_cast<int64>(fed.tensor.TotalBytes());
    const auto received = static_cast<int64>(outputs[0].TotalBytes());
    std::size_t turn = 0;
    auto next = [&] { run(feeds[turn++ % feeds.size()], y); };
    double ours = INFINITY, bare = INFINITY;
    for (int round = 0; round < kRounds; ++round) {
      ours = std::min(ours, MedianSeconds(repeats, next));
      bare = std::min(bare, MedianSeconds(repeats, [&] { echo.Exchange(sent, received); }));
    }
    std::cout << name << " " << ours << " " << bare << std::endl;
  };

  // Small calls are bags of 1 to 128 rows, whose sizes vary as real requests' do.
  const ops::Placeholder items(root, DT_INT32);
  Feeds bags = {{{items, Tensor(DT_INT32, {64})}}};
  std::mt19937 random(0);
  while (bags.size() < 1000) {
    bags.push_back({{items, Tensor(DT_INT32, {static_cast<int64>(1 + random() % 128)})}});
  }
  const ops::SparseSegmentSum small(root, Table(4), items, items);
  report("small", 2000, bags, small);

  const int64 before = ResidentBytes();
  for (std::size_t i = 0; i < 100000; ++i) run(bags[i % bags.size()], small);
  std::cout << "growth " << ResidentBytes() - before << std::endl;

  const Tensor large = Table(256 * kRowsPerMegabyte);
  const ops::Placeholder x(root, DT_FLOAT);
  report("send", 3, {{{x, large}}}, ops::SparseSegmentSum(root, x, {0, 3}, {0, 0}));
  // One row gives an output of many, and the others are zeros.
  report("fetch", 5, Feeds(1), ops::UnsortedSegmentSum(root, Table(1), {0}, 32 * kRowsPerMegabyte));
  report("resident", 2000, bags, ops::SparseSegmentSum(root, large, items, items));
}
