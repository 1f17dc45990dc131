// Shapes, known fully or in part.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <ostream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "opwright/status.h"

namespace opwright {
namespace internal {

inline std::string JoinSizes(const std::vector<std::int64_t>& sizes, const char* unknown) {
  std::string text;
  for (std::int64_t size : sizes) {
    if (!text.empty()) text += ',';
    text += size == -1 ? unknown : std::to_string(size);
  }
  return "[" + text + "]";
}

// The product of the sizes, or -1 if one is negative or their product overflows.
inline std::int64_t CountElements(const std::vector<std::int64_t>& sizes) {
  std::int64_t count = 1;
  bool empty = false;
  for (std::int64_t size : sizes) {
    if (size < 0 || size > std::numeric_limits<std::int64_t>::max() / count) return -1;
    if (size == 0)
      empty = true;
    else
      count *= size;
  }
  return empty ? 0 : count;
}

}  // namespace internal

/// The sizes of a tensor. A negative size, or a product past 2^63, throws std::invalid_argument.
class TensorShape {
 public:
  /// A scalar's shape.
  TensorShape() = default;
  TensorShape(std::initializer_list<std::int64_t> sizes) { Assign(sizes); }
  template <typename Integer>
  TensorShape(const std::vector<Integer>& sizes) {
    Assign(std::vector<std::int64_t>(sizes.begin(), sizes.end()));
  }

  int dims() const { return static_cast<int>(sizes_.size()); }
  std::int64_t dim_size(int axis) const { return sizes_.at(static_cast<std::size_t>(axis)); }
  const std::vector<std::int64_t>& dim_sizes() const { return sizes_; }
  std::int64_t num_elements() const { return internal::CountElements(sizes_); }

  // An axis out of range throws std::out_of_range.
  void AddDim(std::int64_t size) { InsertDim(dims(), size); }
  void AppendShape(const TensorShape& other) { Replace(dims(), 0, other.sizes_); }
  void InsertDim(int axis, std::int64_t size) { Replace(axis, 0, {size}); }
  void RemoveDim(int axis) { Replace(axis, 1, {}); }
  void set_dim(int axis, std::int64_t size) { Replace(axis, 1, {size}); }

  bool IsSameSize(const TensorShape& other) const { return sizes_ == other.sizes_; }
  /// For example `[2,3]`.
  std::string DebugString() const { return internal::JoinSizes(sizes_, "-1"); }

  friend bool operator==(const TensorShape& a, const TensorShape& b) { return a.IsSameSize(b); }
  friend bool operator!=(const TensorShape& a, const TensorShape& b) { return !a.IsSameSize(b); }
  friend std::ostream& operator<<(std::ostream& out, const TensorShape& shape) {
    return out << shape.DebugString();
  }

 private:
  void Replace(int axis, int count, const std::vector<std::int64_t>& others) {
    if (axis < 0 || axis > dims() - count) {
      internal::Throw<std::out_of_range>("the shape " + DebugString() + " has no axis " +
                                         std::to_string(axis));
    }
    std::vector<std::int64_t> sizes(sizes_.begin(), sizes_.begin() + axis);
    sizes.insert(sizes.end(), others.begin(), others.end());
    sizes.insert(sizes.end(), sizes_.begin() + axis + count, sizes_.end());
    Assign(std::move(sizes));
  }

  void Assign(std::vector<std::int64_t> sizes) {
    if (internal::CountElements(sizes) < 0) {
      internal::Throw<std::invalid_argument>("the shape " + internal::JoinSizes(sizes, "-1") +
                                             " has a negative size, or too many elements");
    }
    sizes_ = std::move(sizes);
  }

  std::vector<std::int64_t> sizes_;
};

struct TensorShapeUtils {
  static bool IsScalar(const TensorShape& shape) { return shape.dims() == 0; }
  static bool IsVector(const TensorShape& shape) { return shape.dims() == 1; }
  static bool IsMatrix(const TensorShape& shape) { return shape.dims() == 2; }
};

/// A shape in which a size may be unknown (-1), or the rank itself.
class PartialTensorShape {
 public:
  /// An unknown rank. A scalar's shape is `PartialTensorShape({})` or `TensorShape()`.
  PartialTensorShape() = default;
  PartialTensorShape(std::initializer_list<std::int64_t> sizes) : known_(true), sizes_(sizes) {}
  template <typename Integer>
  PartialTensorShape(const std::vector<Integer>& sizes)
      : known_(true), sizes_(sizes.begin(), sizes.end()) {}
  PartialTensorShape(const TensorShape& shape) : PartialTensorShape(shape.dim_sizes()) {}

  bool unknown_rank() const { return !known_; }
  /// The rank, or -1.
  int dims() const { return known_ ? static_cast<int>(sizes_.size()) : -1; }
  std::int64_t dim_size(int axis) const { return sizes_.at(static_cast<std::size_t>(axis)); }
  const std::vector<std::int64_t>& dim_sizes() const { return sizes_; }
  bool IsFullyDefined() const { return known_ && internal::CountElements(sizes_) >= 0; }

  /// Whether one tensor could have both shapes.
  bool IsCompatibleWith(const PartialTensorShape& other) const {
    if (!known_ || !other.known_) return true;
    if (sizes_.size() != other.sizes_.size()) return false;
    for (std::size_t i = 0; i < sizes_.size(); ++i) {
      if (sizes_[i] != other.sizes_[i] && sizes_[i] != -1 && other.sizes_[i] != -1) return false;
    }
    return true;
  }

  /// For example `[?,3]`.
  std::string DebugString() const {
    return known_ ? internal::JoinSizes(sizes_, "?") : "<unknown>";
  }

  friend std::ostream& operator<<(std::ostream& out, const PartialTensorShape& shape) {
    return out << shape.DebugString();
  }

 private:
  bool known_ = false;
  std::vector<std::int64_t> sizes_;
};

}  // namespace opwright
