// The folder that `opwright build bundle` writes.
#pragma once

#include <unistd.h>

#include <climits>
#include <fstream>
#include <string>

namespace opwright::internal {

// The bundle that opwright_bundle() in CMake gave this program, by its path from the executable.
inline const char* program_bundle = nullptr;

// The folder of that bundle, or an empty string if the program has none.
inline std::string ProgramBundle() {
  if (!program_bundle) return "";
  std::string executable(PATH_MAX, '\0');
  const auto size = ::readlink("/proc/self/exe", executable.data(), executable.size());
  // The working directory is no place to look, so without /proc this gives a path that fails.
  if (size <= 0) return std::string("/proc/self/exe/../") + program_bundle;
  return executable.substr(0, executable.rfind('/') + 1) + program_bundle;
}

// Says what a bundle runs on, since the system's own errors for the wrong machine mislead.
inline std::string DescribeBundle(const std::string& folder) {
  std::string description = "the bundle";
  std::ifstream readme(folder + "/README.txt");
  for (std::string line; std::getline(readme, line);) {
    const std::string platform = "Platform: ", needs = "Needs: ";
    if (line.rfind(platform, 0) == 0) description += " for " + line.substr(platform.size());
    if (line.rfind(needs, 0) == 0) description += ", which needs " + line.substr(needs.size());
  }
  return description;
}

}  // namespace opwright::internal
