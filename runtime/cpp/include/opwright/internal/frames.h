// Frames and the tensors in them, as docs/protocol.md has them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "opwright/internal/feed_buffer.h"
#include "opwright/internal/json.h"
#include "opwright/internal/process.h"
#include "opwright/tensor.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "frames hold numbers as they are in memory");

namespace opwright::internal {

inline constexpr std::uint64_t kMaxHeaderSize = 1 << 28, kMaxBlobs = 1 << 24;

inline Status Malformed() { return {error::INTERNAL, "sent a malformed reply"}; }

inline void AppendSize(std::string& bytes, std::uint64_t size) {
  bytes.append(reinterpret_cast<const char*>(&size), sizeof size);
}

// Adds an item to a JSON array or object that is still open.
inline void AppendItem(std::string& json, const std::string& item) {
  if (!json.empty() && json.back() != '[' && json.back() != '{') json += ',';
  json += item;
}

inline std::uint64_t BlobSize(const Tensor& tensor) {
  if (tensor.dtype() != DT_STRING) return tensor.TotalBytes();
  std::uint64_t size = 0;
  for (const tstring& text : tensor.flat<tstring>()) size += sizeof size + text.size();
  return size;
}

class Request {
 public:
  // Without a feed buffer, no tensor goes as a file.
  explicit Request(const char* verb, FeedBuffer* feed_buffer = nullptr, bool shape_blobs = false)
      : feed_buffer_(feed_buffer), shape_blobs_(shape_blobs) {
    Set("do", Quote(verb));
  }

  // To an offer.
  static Request Answer(bool accept) {
    Request answer;
    answer.Set("accept", accept ? "true" : "false");
    return answer;
  }

  void Set(const char* key, const std::string& json) {
    AppendItem(header_, Quote(key) + ":" + json);
  }

  // Adds a tensor, and returns its JSON. One with a handle is to be stored.
  std::string Attach(const Tensor& tensor, std::int64_t handle = 0) {
    std::string json = "{\"dtype\":\"" + DataTypeString(tensor.dtype()) + "\"";
    json += Shape(tensor, !handle);
    json += Storage(tensor, !handle);
    return json + (handle ? ",\"handle\":" + std::to_string(handle) : "") + "}";
  }

  // Small pieces are gathered into one write, and large ones go from where they are.
  Status WriteTo(Process& process, const TimeBudget& budget) const {
    std::string pending;
    auto write = [&](std::string_view bytes) -> Status {
      if (pending.size() + bytes.size() <= kGatherSize) {
        pending += bytes;
        return {};
      }
      OPWRIGHT_RETURN_IF_ERROR(process.Write(std::exchange(pending, ""), budget));
      return process.Write(bytes, budget);
    };
    AppendSize(pending, header_.size() + 1);
    AppendSize(pending, blobs_.size());
    pending += header_ + "}";
    for (const Tensor& blob : blobs_) {
      AppendSize(pending, BlobSize(blob));
      if (blob.dtype() != DT_STRING) {
        OPWRIGHT_RETURN_IF_ERROR(write(blob.tensor_data()));
        continue;
      }
      const auto strings = blob.flat<tstring>();
      for (const tstring& text : strings) AppendSize(pending, text.size());
      for (const tstring& text : strings) OPWRIGHT_RETURN_IF_ERROR(write(text));
    }
    return process.Write(pending, budget);
  }

  bool IsWithinLimits() const {
    return header_.size() < kMaxHeaderSize && blobs_.size() <= kMaxBlobs;
  }

  // A large tensor that goes as a blob, though a file would have been better.
  struct Copy {
    std::uint64_t bytes;
    bool is_fed;
  };
  std::vector<Copy> copies;

 private:
  static constexpr std::size_t kGatherSize = 1 << 16;

  Request() = default;

  // With a feed's shape in a blob, the worker sees the same header at each run, and reads it once.
  std::string Shape(const Tensor& tensor, bool is_fed) {
    if (!is_fed || !shape_blobs_ || tensor.dims() == 0) {
      return ",\"shape\":" + tensor.shape().DebugString();
    }
    const auto& sizes = tensor.shape().dim_sizes();
    Tensor& blob = blobs_.emplace_back(DT_INT64, TensorShape{tensor.dims()});
    std::copy(sizes.begin(), sizes.end(), static_cast<std::int64_t*>(blob.data()));
    return ",\"shape_blob\":" + std::to_string(blobs_.size() - 1);
  }

  std::string Storage(const Tensor& tensor, bool is_fed) {
    const Mapping* mapping = feed_buffer_ ? TensorAccess::UnchangedMapping(tensor) : nullptr;
    const SharedFile* file = mapping ? mapping->file.get() : nullptr;
    std::uint64_t offset = mapping ? mapping->OffsetOf(TensorAccess::Data(tensor)) : 0;
    if (feed_buffer_ && !file && is_fed && tensor.TotalBytes() >= kWorthSharing) {
      file = feed_buffer_->Put(tensor.tensor_data(), offset);
    }
    if (!file) {
      if (tensor.TotalBytes() >= kWorthSharing) copies.push_back({tensor.TotalBytes(), is_fed});
      blobs_.push_back(tensor);
      return ",\"storage\":\"blob\",\"blob\":" + std::to_string(blobs_.size() - 1);
    }
    return ",\"storage\":\"file\",\"path\":" + Quote(file->path()) +
           ",\"inode\":" + std::to_string(file->inode()) + ",\"offset\":" + std::to_string(offset) +
           (mapping ? "" : ",\"lent\":true");
  }

  FeedBuffer* feed_buffer_ = nullptr;
  bool shape_blobs_ = false;
  std::string header_ = "{";  // without its closing brace
  std::vector<Tensor> blobs_;
};

class Reply {
 public:
  const Json& operator[](std::string_view key) const { return header_[key]; }

  Status ReadFrom(Process& process, const TimeBudget& budget) {
    header_ = {};
    blobs_.clear();
    std::uint64_t sizes[2];
    OPWRIGHT_RETURN_IF_ERROR(process.Read(sizes, sizeof sizes, budget));
    if (sizes[0] > kMaxHeaderSize || sizes[1] > kMaxBlobs) return Malformed();
    Blob header;
    OPWRIGHT_RETURN_IF_ERROR(header.Read(sizes[0], process, budget));
    if (!JsonParser::Parse(header.bytes, header_) || header_.kind != Json::kObject) {
      return Malformed();
    }
    for (std::uint64_t i = 0, size = 0; i < sizes[1]; ++i) {
      OPWRIGHT_RETURN_IF_ERROR(process.Read(&size, sizeof size, budget));
      Blob& blob = blobs_.emplace_back();
      if (i < reserved_.size() && reserved_[i].bytes.size() == size) blob = reserved_[i];
      OPWRIGHT_RETURN_IF_ERROR(blob.Read(size, process, budget));
    }
    return {};
  }

  // Sets aside memory for the blobs that this frame offers, or says why not.
  Status Reserve(std::uint64_t limit) {
    std::uint64_t total = 0;
    for (const Json& size : header_["offer"].items) total += std::uint64_t(size.integer);
    const std::string refusal = Spell("a result of ", total, " bytes is too large to fetch: ");
    if (total > limit) return errors::OutOfRange(refusal, "max_result_bytes is ", limit);
    for (const Json& size : header_["offer"].items) {
      if (!reserved_.emplace_back().Make(std::uint64_t(size.integer))) {
        return errors::ResourceExhausted(refusal, "there is no memory for it");
      }
    }
    return {};
  }

  // The tensor that `json` describes, which takes over its blob. False if they do not agree.
  bool Decode(const Json& json, Tensor& tensor) const {
    const DataType dtype = DataTypeNamed(json["dtype"].text);
    std::vector<std::int64_t> sizes;
    for (const Json& size : json["shape"].items) {
      sizes.push_back(size.kind == Json::kInteger ? size.integer : -1);
    }
    const std::int64_t count = CountElements(sizes);
    const auto index = static_cast<std::uint64_t>(json["blob"].integer);
    if (dtype == DT_INVALID || count < 0 || json["storage"].text != "blob" ||
        index >= blobs_.size()) {
      return false;
    }
    const Blob& blob = blobs_[index];
    const auto elements = static_cast<std::uint64_t>(count);
    if (dtype == DT_STRING) {
      if (elements > blob.bytes.size() / sizeof elements) return false;
      tensor = Tensor(dtype, sizes);
      return DecodeStrings(blob.bytes, tensor.flat<tstring>());
    }
    tensor = TensorAccess::Adopt(dtype, sizes, blob.memory);
    const auto width = static_cast<std::uint64_t>(DataTypeSize(dtype));
    return blob.bytes.size() % width == 0 && blob.bytes.size() / width == elements;
  }

 private:
  struct Blob {
    bool Make(std::uint64_t size) {
      memory = Allocate(size, 1);
      if (memory) bytes = {static_cast<char*>(memory.get()), static_cast<std::size_t>(size)};
      return memory != nullptr;
    }
    Status Read(std::uint64_t size, Process& process, const TimeBudget& budget) {
      if (!memory && !Make(size)) {
        return {error::RESOURCE_EXHAUSTED,
                "sent " + std::to_string(size) + " bytes, for which there is no memory"};
      }
      return process.Read(memory.get(), bytes.size(), budget);
    }

    std::shared_ptr<void> memory;
    std::string_view bytes;
  };

  static bool DecodeStrings(std::string_view blob, TensorView<tstring, 1> strings) {
    std::uint64_t size;
    const char* sizes = blob.data();
    blob.remove_prefix(static_cast<std::size_t>(strings.size()) * sizeof size);
    for (tstring& text : strings) {
      std::memcpy(&size, std::exchange(sizes, sizes + sizeof size), sizeof size);
      if (size > blob.size()) return false;
      text = blob.substr(0, size);
      blob.remove_prefix(size);
    }
    return blob.empty();
  }

  Json header_;
  std::vector<Blob> blobs_, reserved_;
};

}  // namespace opwright::internal
