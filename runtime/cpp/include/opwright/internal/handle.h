// Values that a worker process holds.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace opwright::internal {

// What one process holds. It outlives the process, and so tells it from any other.
class Ledger {
 public:
  void Free(std::int64_t handle) {
    std::lock_guard<std::mutex> lock(mutex_);
    freed_ += (freed_.empty() ? "" : ",") + std::to_string(handle);
  }
  // The handles that are no longer needed. They go with the next request.
  std::string TakeFreed() {
    std::lock_guard<std::mutex> lock(mutex_);
    return std::exchange(freed_, "");
  }
  bool HasFreed() {
    std::lock_guard<std::mutex> lock(mutex_);
    return !freed_.empty();
  }

  std::atomic<std::int64_t> results{0};  // how many of its values the program has no copy of
  std::atomic<bool> ended{false};

 private:
  std::mutex mutex_;
  std::string freed_;
};

struct Handle {
  Handle(std::shared_ptr<Ledger> owner, std::int64_t number)
      : ledger(std::move(owner)), id(number) {
    ledger->results += id < 0;
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    ledger->results -= id < 0;
    ledger->Free(id);
  }

  std::string ToJson() const { return "{\"handle\":" + std::to_string(id) + "}"; }

  const std::shared_ptr<Ledger> ledger;
  const std::int64_t id;  // negative for a result
};

}  // namespace opwright::internal
