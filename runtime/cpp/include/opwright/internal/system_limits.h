// The cores and the memory that this process may use, which a container may limit.
#pragma once

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <initializer_list>
#include <locale>
#include <string>
#include <vector>

namespace opwright::internal {

// The folders of this process's cgroups and of all those above them, since each may set a limit.
// Version 2 has one tree, and version 1 has a tree for each controller.
inline std::vector<std::string> CgroupFolders(const std::string& root) {
  std::vector<std::string> folders;
  std::ifstream memberships(root + "/proc/self/cgroup");
  // A line is `ID:CONTROLLERS:PATH`, and version 2 names no controllers.
  for (std::string line; std::getline(memberships, line);) {
    const std::size_t first = line.find(':'), second = line.find(':', first + 1);
    if (second == line.npos) continue;
    const std::string tree = root + "/sys/fs/cgroup/" + line.substr(first + 1, second - first - 1);
    const std::string path = line.substr(second + 1) + "/";
    for (std::size_t end = 0; (end = path.find('/', end)) != path.npos; ++end) {
      folders.push_back(tree + path.substr(0, end + 1));
    }
  }
  folders.push_back(root + "/sys/fs/cgroup/");
  return folders;
}

// The number at this position in a file, or 0 if it has none there, as when it says `max`.
inline std::int64_t NumberInFile(const std::string& path, int position = 0) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  std::int64_t number = 0;
  for (int i = 0; i <= position; ++i) file >> number;
  return file ? number : 0;
}

// A quota is rounded up. `root` stands in for the root of the file system.
inline int UsableCores(const std::string& root = "") {
  std::int64_t cores = ::sysconf(_SC_NPROCESSORS_ONLN);
#ifdef CPU_COUNT
  if (cpu_set_t usable; !::sched_getaffinity(0, sizeof usable, &usable)) cores = CPU_COUNT(&usable);
#endif
  const auto apply = [&cores](std::int64_t quota, std::int64_t period) {
    if (quota > 0 && period > 0) cores = std::min(cores, (quota + period - 1) / period);
  };
  for (const std::string& folder : CgroupFolders(root)) {
    apply(NumberInFile(folder + "cpu.max"), NumberInFile(folder + "cpu.max", 1));
    apply(NumberInFile(folder + "cpu.cfs_quota_us"), NumberInFile(folder + "cpu.cfs_period_us"));
  }
  return static_cast<int>(cores);
}

inline std::uint64_t UsableMemory(const std::string& root = "") {
  std::int64_t bytes = std::int64_t{::sysconf(_SC_PHYS_PAGES)} * ::sysconf(_SC_PAGESIZE);
  for (const std::string& folder : CgroupFolders(root)) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      const std::int64_t limit = NumberInFile(folder + name);
      if (limit > 0) bytes = std::min(bytes, limit);
    }
  }
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace opwright::internal
