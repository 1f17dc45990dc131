// Typed access to a tensor's elements.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "opwright/status.h"
#include "opwright/types.h"

namespace opwright {

/// Row-major elements, seen with `kRank` axes. It is valid while a Tensor holds them.
template <typename T, std::size_t kRank>
class TensorView {
 public:
  using Scalar = std::remove_const_t<T>;

  TensorView(T* data, const std::array<std::int64_t, kRank>& sizes) : data_(data), sizes_(sizes) {}

  /// One element. An index out of range throws std::out_of_range; `data()` is unchecked.
  template <typename... Indices>
  T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == kRank, "a view takes one index for each axis");
    std::int64_t offset = 0;
    [[maybe_unused]] std::size_t axis = 0;
    ((offset = Advance(offset, axis++, static_cast<std::int64_t>(indices))), ...);
    return data_[offset];
  }

  std::int64_t dimension(std::size_t axis) const { return sizes_.at(axis); }
  const std::array<std::int64_t, kRank>& dimensions() const { return sizes_; }
  std::int64_t size() const {
    std::int64_t count = 1;
    for (std::int64_t size : sizes_) count *= size;
    return count;
  }

  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size(); }

  void setZero() const { setConstant(Scalar()); }
  void setConstant(const Scalar& value) const {
    for (T& element : *this) element = value;
  }
  /// Sets the first elements of a vector.
  void setValues(std::initializer_list<Scalar> values) const {
    std::int64_t i = 0;
    for (const Scalar& value : values) (*this)(i++) = value;
  }
  /// Sets the first elements of a matrix's first rows.
  void setValues(std::initializer_list<std::initializer_list<Scalar>> rows) const {
    std::int64_t i = 0;
    for (const auto& row : rows) {
      std::int64_t j = 0;
      for (const Scalar& value : row) (*this)(i, j++) = value;
      ++i;
    }
  }

  /// Prints spaces between elements, and a line for each row.
  friend std::ostream& operator<<(std::ostream& out, const TensorView& view) {
    for (std::int64_t i = 0; i < view.size(); ++i) {
      if (i) out << (kRank > 1 && i % view.sizes_.back() == 0 ? '\n' : ' ');
      if constexpr (std::is_same_v<Scalar, tstring>)
        out << view.data_[i];
      else if constexpr (std::is_same_v<Scalar, bool>)
        out << int{view.data_[i]};
      else
        out << +view.data_[i];
    }
    return out;
  }

 private:
  std::int64_t Advance(std::int64_t offset, std::size_t axis, std::int64_t index) const {
    if (index < 0 || index >= sizes_[axis]) OutOfRange(axis, index, sizes_[axis]);
    return offset * sizes_[axis] + index;
  }

  [[noreturn]] static void OutOfRange(std::size_t axis, std::int64_t index, std::int64_t size) {
    internal::Throw<std::out_of_range>("index " + std::to_string(index) + " is outside axis " +
                                       std::to_string(axis) + ", of size " + std::to_string(size));
  }

  T* data_;
  std::array<std::int64_t, kRank> sizes_;
};

}  // namespace opwright
