// Shared memory that carries one process's large feeds.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string_view>

#include "opwright/internal/shared_file.h"
#include "opwright/internal/time_budget.h"

namespace opwright::internal {

// It serves one request after another, since fresh memory costs more than the copy.
class FeedBuffer {
 public:
  // Starts a request, which writes over the feeds of the last one.
  void Reuse() {
    if (segment_ && Clock::now() - last_use_ > kKept) End();
    used_ = 0;
  }

  // The file that now has a copy at `offset`, or null if there is no room.
  const SharedFile* Put(std::string_view bytes, std::uint64_t& offset) {
    if (!segment_) segment_ = SharedFile::NewSegment();
    if (!segment_ || !segment_->Write(bytes, used_)) return nullptr;
    offset = used_;
    used_ += (bytes.size() + kAlignment - 1) / kAlignment * kAlignment;
    last_use_ = Clock::now();
    return segment_.get();
  }

  // Lets go of the memory. Whatever the process still reads there stays as it is.
  void End() { segment_.reset(); }

 private:
  static constexpr std::chrono::seconds kKept{10};
  static constexpr std::size_t kAlignment = 64;

  std::shared_ptr<SharedFile> segment_;
  std::uint64_t used_ = 0;
  Clock::time_point last_use_;
};

}  // namespace opwright::internal
