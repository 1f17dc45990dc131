// Reads the JSON of a worker's replies: ASCII, with integers as its only numbers.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace opwright::internal {

struct Json {
  enum Kind { kMissing, kNull, kBool, kInteger, kString, kArray, kObject };

  // A missing key gives kMissing, so a path can be followed without a check at each step.
  const Json& operator[](std::string_view key) const {
    static const Json missing;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (keys[i] == key) return items[i];
    }
    return missing;
  }

  Kind kind = kMissing;
  std::int64_t integer = 0;
  std::string text;
  std::vector<std::string> keys;  // of an object, in step with `items`
  std::vector<Json> items;
};

class JsonParser {
 public:
  static bool Parse(std::string_view text, Json& json) {
    JsonParser parser(text);
    if (!parser.Value(json, 0)) return false;
    parser.SkipSpace();
    return parser.rest_.empty();
  }

 private:
  static constexpr int kMaxDepth = 32;

  explicit JsonParser(std::string_view text) : rest_(text) {}

  void SkipSpace() {
    while (Take(" ") || Take("\n") || Take("\r") || Take("\t")) {
    }
  }

  bool Take(std::string_view word) {
    if (rest_.substr(0, word.size()) != word) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool Token(std::string_view word) {
    SkipSpace();
    return Take(word);
  }

  bool Value(Json& json, int depth) {
    if (depth > kMaxDepth) return false;
    if (Token("\"")) {
      json.kind = Json::kString;
      return String(json.text);
    }
    if (Take("[")) {
      json.kind = Json::kArray;
      return Items(json, "]", depth);
    }
    if (Take("{")) {
      json.kind = Json::kObject;
      return Items(json, "}", depth);
    }
    if (Take("null")) {
      json.kind = Json::kNull;
      return true;
    }
    if ((json.integer = Take("true")) || Take("false")) {
      json.kind = Json::kBool;
      return true;
    }
    json.kind = Json::kInteger;
    return Number(rest_.size(), 10, json.integer) > 0;
  }

  bool Items(Json& json, std::string_view end, int depth) {
    if (Token(end)) return true;
    do {
      if (json.kind == Json::kObject &&
          !(Token("\"") && String(json.keys.emplace_back()) && Token(":"))) {
        return false;
      }
      if (!Value(json.items.emplace_back(), depth + 1)) return false;
    } while (Token(","));
    return Token(end);
  }

  // Reads at most `limit` characters, and returns how many.
  template <typename Integer>
  std::size_t Number(std::size_t limit, int base, Integer& value) {
    const std::string_view digits = rest_.substr(0, limit);
    const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    if (result.ec != std::errc()) return 0;
    const auto count = static_cast<std::size_t>(result.ptr - digits.data());
    rest_.remove_prefix(count);
    return count;
  }

  bool String(std::string& text) {
    constexpr std::string_view kEscapes = "\"\\/bfnrt", kMeanings = "\"\\/\b\f\n\r\t";
    while (!Take("\"")) {
      if (Take("\\u")) {
        if (!CodePoint(text)) return false;
        continue;
      }
      const bool escaped = Take("\\");
      if (rest_.empty() || (escaped && kEscapes.find(rest_[0]) == kEscapes.npos)) return false;
      text += escaped ? kMeanings[kEscapes.find(rest_[0])] : rest_[0];
      rest_.remove_prefix(1);
    }
    return true;
  }

  bool CodePoint(std::string& text) {
    std::uint32_t point = 0, low = 0;
    if (Number(4, 16, point) != 4) return false;
    if (point >> 10 == 0xD800 >> 10 && Take("\\u")) {
      if (Number(4, 16, low) != 4) return false;
      point = 0x10000 + ((point & 0x3FF) << 10) + (low & 0x3FF);
    }
    const int extra = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    text += static_cast<char>(extra ? (0xFF80u >> extra) | (point >> 6 * extra) : point);
    for (int i = extra - 1; i >= 0; --i) text += static_cast<char>(0x80 | (point >> 6 * i & 0x3F));
    return true;
  }

  std::string_view rest_;
};

}  // namespace opwright::internal
