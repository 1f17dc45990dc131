// Files and shared memory that workers map.
#pragma once

#ifdef _WIN32
#error "opwright's C++ runtime needs a POSIX system. On Windows, use WSL, or Java or Python."
#endif

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace opwright::internal {

// Less than this is quicker to send than to share.
inline constexpr std::size_t kWorthSharing = 1 << 20;

class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { Close(); }

  // Keeps clear of 0 to 2, which are free in a host that has closed its own.
  bool Adopt(int number) {
    if (number < 0) return false;
    number_ = ::fcntl(number, F_DUPFD_CLOEXEC, 3);
    ::close(number);
    return number_ >= 0;
  }
  void Close() {
    if (number_ >= 0) ::close(std::exchange(number_, -1));
  }
  int get() const { return number_; }

 private:
  int number_ = -1;
};

class SharedFile {
 public:
  ~SharedFile() { segments_ -= is_segment_; }

  // Null, with errno set, if it cannot be read.
  static std::shared_ptr<SharedFile> Open(const std::string& path) {
    auto file = std::make_shared<SharedFile>();
    if (!file->Adopt(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK))) return nullptr;
    const std::unique_ptr<char, void (*)(void*)> real(::realpath(path.c_str(), nullptr), std::free);
    file->path_ = real ? real.get() : path;
    return file;
  }

  // A new file to write to. Null, with errno set, on failure.
  static std::shared_ptr<SharedFile> Create(const std::string& path) {
    auto file = std::make_shared<SharedFile>();
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    return file->Adopt(::open(path.c_str(), flags, 0666)) ? file : nullptr;
  }

  // Empty shared memory, or null where there is none. It has no name, so it is this user's alone
  // and goes with the last process that has it. It does not count against /dev/shm.
  static std::shared_ptr<SharedFile> NewSegment() {
#ifdef MFD_CLOEXEC
    auto file = std::make_shared<SharedFile>();
    file->is_segment_ = true;
    if (++segments_ <= kMaxSegments && file->Adopt(::memfd_create("opwright", MFD_CLOEXEC)) &&
        ::fchmod(file->descriptor(), S_IRUSR | S_IWUSR) == 0) {
      return file;
    }
#endif
    return nullptr;
  }

  // A segment grows only in this way, which fails cleanly where a mapping would give SIGBUS.
  bool Write(std::string_view bytes, std::uint64_t offset) const {
    rlimit limit;  // passing it would raise SIGXFSZ
    if (::getrlimit(RLIMIT_FSIZE, &limit) || offset + bytes.size() > limit.rlim_cur) {
      errno = EFBIG;
      return false;
    }
    while (!bytes.empty()) {
      const auto count = ::pwrite(descriptor(), bytes.data(), bytes.size(), off_t(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) return false;
      bytes.remove_prefix(static_cast<std::size_t>(count));
      offset += static_cast<std::uint64_t>(count);
    }
    return true;
  }

  // How another process reaches it. On Linux that works even after the file is replaced.
  std::string path() const {
#ifdef __linux__
    return "/proc/" + std::to_string(::getpid()) + "/fd/" + std::to_string(descriptor());
#else
    return path_;
#endif
  }
  int descriptor() const { return descriptor_.get(); }
  std::uint64_t inode() const { return status_.st_ino; }
  // As it was when it was opened.
  std::uint64_t size() const { return static_cast<std::uint64_t>(status_.st_size); }

 private:
  // Each holds a descriptor, and the program needs some too.
  static constexpr int kMaxSegments = 256;
  static inline std::atomic<int> segments_{0};

  bool Adopt(int number) { return descriptor_.Adopt(number) && !::fstat(descriptor(), &status_); }

  Descriptor descriptor_;
  struct stat status_ = {};
  std::string path_;
  bool is_segment_ = false;
};

// A part of a file, in memory. Writing to it leaves the file as it is.
class Mapping {
 public:
  // Null, with errno set, on failure. The size is not 0.
  static std::shared_ptr<Mapping> Of(std::shared_ptr<SharedFile> file, std::uint64_t offset,
                                     std::size_t size) {
    const auto skipped = static_cast<std::size_t>(offset % std::uint64_t(::sysconf(_SC_PAGESIZE)));
    void* start = ::mmap(nullptr, skipped + size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_NORESERVE, file->descriptor(), off_t(offset - skipped));
    if (start == MAP_FAILED) return nullptr;
    return std::shared_ptr<Mapping>(
        new Mapping(std::move(file), offset - skipped, static_cast<char*>(start), skipped + size));
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { ::munmap(start_, size_); }

  void* At(std::uint64_t offset) const { return start_ + (offset - offset_); }
  std::uint64_t OffsetOf(const void* address) const {
    return offset_ + static_cast<std::uint64_t>(static_cast<const char*>(address) - start_);
  }

  const std::shared_ptr<SharedFile> file;
  // Whether the program has had a way to write to it, so that it may differ from the file.
  std::atomic<bool> exposed{false};

 private:
  Mapping(std::shared_ptr<SharedFile> source, std::uint64_t offset, char* start, std::size_t size)
      : file(std::move(source)), offset_(offset), start_(start), size_(size) {}

  const std::uint64_t offset_;
  char* const start_;
  const std::size_t size_;
};

}  // namespace opwright::internal
