// The values of attrs that take more than one C++ type.
#pragma once

#include <cmath>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <vector>

#include "opwright/input.h"
#include "opwright/internal/text.h"

namespace opwright {
namespace internal {

inline std::string FloatJson(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  const std::string text = ElementText(value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

}  // namespace internal

/// One value, or a list: `1` and `{1}` differ, as they do in Python.
template <typename T>
class OneOrList : public AttrList<T> {
 public:
  OneOrList() = default;
  OneOrList(std::initializer_list<T> values) : AttrList<T>(values) {}
  template <typename U, typename = std::enable_if_t<std::is_convertible_v<U, T>>>
  OneOrList(const std::vector<U>& values) : AttrList<T>(values) {}
  template <typename U, typename = std::enable_if_t<std::is_convertible_v<const U&, T>>>
  OneOrList(const U& value) : AttrList<T>{static_cast<T>(value)}, is_one_(true) {}

  bool is_list() const { return !is_one_ || this->size() != 1; }

 private:
  bool is_one_ = false;
};

/// A number, a bool, a string, or nested lists of them: `2`, `"fro"`, `{{0, 1}, {1, 0}}`.
class AttrValue {
 public:
  /// `{}` is an empty list.
  AttrValue() = default;
  AttrValue(const std::string& text) : json_(internal::Quote(text)) {}
  AttrValue(const char* text) : AttrValue(std::string(text)) {}
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  AttrValue(T value) {
    if constexpr (std::is_same_v<T, bool>) {
      json_ = value ? "true" : "false";
    } else if constexpr (std::is_integral_v<T>) {
      json_ = std::to_string(value);
    } else {
      json_ = internal::FloatJson(static_cast<double>(value));
    }
  }
  AttrValue(std::initializer_list<AttrValue> items) : AttrValue(std::vector<AttrValue>(items)) {}
  template <typename T>
  AttrValue(const std::vector<T>& items) : json_("[") {
    for (const T& item : items) json_ += (json_.size() > 1 ? "," : "") + AttrValue(item).json_;
    json_ += "]";
  }

  /// The value as JSON, such as `[1,"a"]`.
  const std::string& DebugString() const { return json_; }

 private:
  std::string json_ = "[]";
};

}  // namespace opwright
