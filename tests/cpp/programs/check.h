// Named cases, which test_runtime.py finds in the sources and runs one to a process.
#pragma once

#include <cstdlib>
#include <iostream>
#include <map>
#include <sstream>
#include <string>

inline std::map<std::string, void (*)()> cases;

#define CASE(name)                                                  \
  static void name();                                               \
  static const bool name##_is_listed = (cases[#name] = name, true); \
  static void name()

template <typename T>
std::string Text(const T& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

inline void Check(bool passed, const std::string& what, const char* file, int line) {
  if (passed) return;
  std::cerr << file << ":" << line << ": " << what << std::endl;
  std::exit(1);
}

inline void CheckText(const std::string& text, const std::string& wanted, bool whole,
                      const char* file, int line) {
  const bool passed = whole ? text == wanted : text.find(wanted) != text.npos;
  Check(passed, "expected <" + wanted + ">, got <" + text + ">", file, line);
}

#define CHECK(...) Check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define CHECK_IS(wanted, ...) CheckText(Text(__VA_ARGS__), wanted, true, __FILE__, __LINE__)
#define CHECK_HAS(wanted, ...) CheckText(Text(__VA_ARGS__), wanted, false, __FILE__, __LINE__)
#define CHECK_THROWS(wanted, ...)     \
  try {                               \
    (void)(__VA_ARGS__);              \
    CHECK_IS(wanted, "no exception"); \
  } catch (const std::exception& e) { \
    CHECK_HAS(wanted, e.what());      \
  }
