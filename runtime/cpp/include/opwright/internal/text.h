// Numbers and strings as text, whatever the locale.
#pragma once

#include <charconv>
#include <complex>
#include <cstdint>
#include <string>
#include <type_traits>

#include "opwright/types.h"

namespace opwright::internal {

// A JSON string. Bytes past ASCII pass through.
inline std::string Quote(const std::string& text) {
  std::string quoted = "\"";
  for (char c : text) {
    if (static_cast<unsigned char>(c) < ' ') {
      quoted += c < 16 ? "\\u000" : "\\u001";
      quoted += "0123456789abcdef"[c % 16];
    } else {
      if (c == '"' || c == '\\') quoted += '\\';
      quoted += c;
    }
  }
  return quoted + '"';
}

// For a float, the shortest text that reads back as the same value.
template <typename T>
std::string ElementText(const T& value) {
  if constexpr (std::is_same_v<T, tstring>) {
    return Quote(value);
  } else if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_same_v<T, complex64> || std::is_same_v<T, complex128>) {
    const std::string imaginary = ElementText(value.imag());
    return ElementText(value.real()) + (imaginary[0] == '-' ? "" : "+") + imaginary + "j";
  } else if constexpr (std::is_arithmetic_v<T>) {
    char digits[32];
    return value != value ? "nan"
                          : std::string(digits, std::to_chars(digits, digits + 32, value).ptr);
  } else {
    return ElementText(+value);
  }
}

}  // namespace opwright::internal
