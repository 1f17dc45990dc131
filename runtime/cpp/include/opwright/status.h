// The outcome of building or running a graph.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <locale>
#include <ostream>
#include <sstream>
#include <string>
#include <utility>

namespace opwright {
namespace error {

/// The numbers are those of TensorFlow and Abseil.
enum Code {
  OK = 0,
  CANCELLED = 1,
  UNKNOWN = 2,
  INVALID_ARGUMENT = 3,
  DEADLINE_EXCEEDED = 4,
  RESOURCE_EXHAUSTED = 8,
  FAILED_PRECONDITION = 9,
  OUT_OF_RANGE = 11,
  UNIMPLEMENTED = 12,
  INTERNAL = 13,
  UNAVAILABLE = 14,
};

}  // namespace error

/// Success, or an error's code and message.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(error::Code code, std::string message)
      : code_(code), message_(code == error::OK ? "" : std::move(message)) {}

  static Status OK() { return {}; }

  bool ok() const { return code_ == error::OK; }
  error::Code code() const { return code_; }
  const std::string& message() const { return message_; }
  const std::string& error_message() const { return message_; }

  /// `OK`, or the code's name and the message.
  std::string ToString() const { return ok() ? "OK" : CodeName() + (": " + message_); }

  /// Takes `other` unless this is already an error.
  void Update(const Status& other) {
    if (ok()) *this = other;
  }

  /// Says that this status is dropped on purpose.
  void IgnoreError() const {}

  friend bool operator==(const Status& a, const Status& b) {
    return a.code_ == b.code_ && a.message_ == b.message_;
  }
  friend bool operator!=(const Status& a, const Status& b) { return !(a == b); }
  friend std::ostream& operator<<(std::ostream& out, const Status& status) {
    return out << status.ToString();
  }

 private:
  const char* CodeName() const {
    switch (code_) {
      case error::CANCELLED: return "CANCELLED";
      case error::INVALID_ARGUMENT: return "INVALID_ARGUMENT";
      case error::DEADLINE_EXCEEDED: return "DEADLINE_EXCEEDED";
      case error::RESOURCE_EXHAUSTED: return "RESOURCE_EXHAUSTED";
      case error::FAILED_PRECONDITION: return "FAILED_PRECONDITION";
      case error::OUT_OF_RANGE: return "OUT_OF_RANGE";
      case error::UNIMPLEMENTED: return "UNIMPLEMENTED";
      case error::INTERNAL: return "INTERNAL";
      case error::UNAVAILABLE: return "UNAVAILABLE";
      default: return "UNKNOWN";
    }
  }

  error::Code code_ = error::OK;
  std::string message_;
};

inline Status OkStatus() { return {}; }

namespace internal {

template <typename... Parts>
std::string Spell(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  ((text << parts), ...);
  return text.str();
}

}  // namespace internal

/// For each code, a function that makes a status of its printed arguments, as in
/// `InvalidArgument("row ", 7)`, and one that tests for it, as in `IsInvalidArgument(status)`.
namespace errors {

#define OPWRIGHT_ERROR(Name, CODE)                   \
  template <typename... Parts>                       \
  Status Name(const Parts&... parts) {               \
    return {error::CODE, internal::Spell(parts...)}; \
  }                                                  \
  inline bool Is##Name(const Status& status) { return status.code() == error::CODE; }
OPWRIGHT_ERROR(Cancelled, CANCELLED)
OPWRIGHT_ERROR(Unknown, UNKNOWN)
OPWRIGHT_ERROR(InvalidArgument, INVALID_ARGUMENT)
OPWRIGHT_ERROR(DeadlineExceeded, DEADLINE_EXCEEDED)
OPWRIGHT_ERROR(ResourceExhausted, RESOURCE_EXHAUSTED)
OPWRIGHT_ERROR(FailedPrecondition, FAILED_PRECONDITION)
OPWRIGHT_ERROR(OutOfRange, OUT_OF_RANGE)
OPWRIGHT_ERROR(Unimplemented, UNIMPLEMENTED)
OPWRIGHT_ERROR(Internal, INTERNAL)
OPWRIGHT_ERROR(Unavailable, UNAVAILABLE)
#undef OPWRIGHT_ERROR

}  // namespace errors

namespace internal {

inline void CheckOk(const Status& status, const char* file, int line) {
  if (status.ok()) return;
  std::fprintf(stderr, "%s:%d: %s\n", file, line, status.ToString().c_str());
  std::abort();
}

// For misuse where no Status can be returned, such as an index out of range.
template <typename Exception>
[[noreturn]] void Throw(const std::string& message) {
#ifdef __cpp_exceptions
  throw Exception(message);
#else
  std::fprintf(stderr, "%s\n", message.c_str());
  std::abort();
#endif
}

}  // namespace internal
}  // namespace opwright

/// Prints the status and aborts, unless it is OK.
#define OPWRIGHT_CHECK_OK(...) ::opwright::internal::CheckOk((__VA_ARGS__), __FILE__, __LINE__)

/// Returns the status from the enclosing function, unless it is OK.
#define OPWRIGHT_RETURN_IF_ERROR(...)                   \
  do {                                                  \
    ::opwright::Status opwright_status = (__VA_ARGS__); \
    if (!opwright_status.ok()) return opwright_status;  \
  } while (false)

#ifndef TF_CHECK_OK
#define TF_CHECK_OK OPWRIGHT_CHECK_OK
#endif
#ifndef TF_RETURN_IF_ERROR
#define TF_RETURN_IF_ERROR OPWRIGHT_RETURN_IF_ERROR
#endif
