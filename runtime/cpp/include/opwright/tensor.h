// A tensor in the program's own memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opwright/internal/shared_file.h"
#include "opwright/internal/text.h"
#include "opwright/status.h"
#include "opwright/tensor_shape.h"
#include "opwright/tensor_view.h"
#include "opwright/types.h"

namespace opwright {
namespace internal {

struct TensorAccess;

// Zeroed memory, or null if there is not enough.
inline std::shared_ptr<void> Allocate(std::uint64_t count, std::size_t size) {
  if (count > PTRDIFF_MAX / size) return nullptr;
  const std::size_t bytes = static_cast<std::size_t>(count) * size;
  void* memory = std::calloc(std::max<std::size_t>(bytes, 1), 1);
#ifdef MADV_HUGEPAGE
  // Faulting in small pages takes longer than receiving what goes in them.
  constexpr std::size_t kHugePage = 2 << 20;
  if (memory && bytes >= 2 * kHugePage) {
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % kHugePage;
    ::madvise(static_cast<char*>(memory) + skipped, bytes - skipped, MADV_HUGEPAGE);
  }
#endif
  return memory ? std::shared_ptr<void>(memory, [](void* p) { std::free(p); }) : nullptr;
}

}  // namespace internal

/// A dtype, a shape and elements. Copies share their elements; `tensor::DeepCopy` does not.
///
/// A fetched opaque value is a scalar of `DT_VARIANT`. It stays in the worker, and can be fed.
class Tensor {
 public:
  /// No tensor: `IsInitialized()` is false. So it is for one that was moved from.
  Tensor() = default;

  /// Zeros, or empty strings. Throws std::length_error if there is no memory for them.
  Tensor(DataType dtype, const TensorShape& shape) : dtype_(dtype), shape_(shape) {
    if (!internal::HasElements(dtype)) {
      internal::Throw<std::invalid_argument>("cannot make a tensor of the dtype " +
                                             DataTypeString(dtype));
    }
    const auto count = static_cast<std::size_t>(shape.num_elements());
    if (dtype == DT_STRING) {
      auto strings = std::make_shared<std::vector<tstring>>(std::max<std::size_t>(count, 1));
      data_ = std::shared_ptr<void>(strings, strings->data());
    } else {
      data_ = internal::Allocate(count, static_cast<std::size_t>(DataTypeSize(dtype)));
    }
    if (!data_) {
      internal::Throw<std::length_error>("no memory for a tensor of shape " + shape.DebugString());
    }
  }

  /// An empty vector.
  explicit Tensor(DataType dtype) : Tensor(dtype, {0}) {}

  /// A scalar.
  template <typename T, typename Element = internal::ElementFor<T>>
  explicit Tensor(const T& value) : Tensor(DataTypeToEnum<Element>::value, TensorShape()) {
    *static_cast<Element*>(data_.get()) = value;
  }

  bool IsInitialized() const { return data_ != nullptr; }
  DataType dtype() const { return data_ ? dtype_ : DT_INVALID; }
  const TensorShape& shape() const { return shape_; }
  int dims() const { return shape_.dims(); }
  std::int64_t dim_size(int axis) const { return shape_.dim_size(axis); }
  std::int64_t NumElements() const { return data_ ? shape_.num_elements() : 0; }
  bool IsSameSize(const Tensor& other) const { return shape_ == other.shape_; }
  bool SharesBufferWith(const Tensor& other) const {
    return data_ && !data_.owner_before(other.data_) && !other.data_.owner_before(data_);
  }

  /// The elements' bytes. Strings and opaque values have none.
  std::string_view tensor_data() const { return {static_cast<char*>(data_.get()), TotalBytes()}; }
  std::size_t TotalBytes() const {
    return static_cast<std::size_t>(NumElements() * DataTypeSize(dtype()));
  }
  void* data() const {
    if (mapping_) mapping_->exposed = true;
    return HasElements() ? data_.get() : nullptr;
  }

  /// Shares the elements of `other` under another shape. False if their number differs.
  [[nodiscard]] bool CopyFrom(const Tensor& other, const TensorShape& shape) {
    if (!other.HasElements() || other.NumElements() != shape.num_elements()) return false;
    *this = Tensor(other.dtype_, shape, other.data_, other.mapping_);
    return true;
  }

  /// Shares the rows from `start` up to `limit`. Rows out of range throw std::out_of_range.
  Tensor Slice(std::int64_t start, std::int64_t limit) const {
    if (dims() == 0 || !HasElements() || start < 0 || start > limit || limit > dim_size(0)) {
      internal::Throw<std::out_of_range>(
          internal::Spell("a tensor of shape ", shape_, " has no rows ", start, " to ", limit));
    }
    TensorShape shape = shape_;
    shape.set_dim(0, limit - start);
    const std::int64_t skipped = start == limit ? 0 : NumElements() / dim_size(0) * start;
    const std::int64_t width = dtype_ == DT_STRING ? int{sizeof(tstring)} : DataTypeSize(dtype_);
    void* first = static_cast<char*>(data_.get()) + skipped * width;
    return Tensor(dtype_, std::move(shape), std::shared_ptr<void>(data_, first), mapping_);
  }

  /// Shares one row, without the first axis.
  Tensor SubSlice(std::int64_t index) const {
    Tensor row = Slice(index, index < INT64_MAX ? index + 1 : index);
    row.shape_.RemoveDim(0);
    return row;
  }

  // Views. The wrong element type, rank or number of elements throws std::invalid_argument.

  template <typename T, std::size_t kRank>
  TensorView<T, kRank> tensor() {
    return WithRank<T, kRank>();
  }
  template <typename T, std::size_t kRank>
  TensorView<const T, kRank> tensor() const {
    return WithRank<const T, kRank>();
  }

  template <typename T, std::size_t kRank>
  TensorView<T, kRank> shaped(const TensorShape& shape) {
    return View<T, kRank>(shape);
  }
  template <typename T, std::size_t kRank>
  TensorView<const T, kRank> shaped(const TensorShape& shape) const {
    return View<const T, kRank>(shape);
  }

  template <typename T>
  TensorView<T, 0> scalar() {
    return View<T, 0>({});
  }
  template <typename T>
  TensorView<const T, 0> scalar() const {
    return View<const T, 0>({});
  }

  template <typename T>
  TensorView<T, 1> vec() {
    return WithRank<T, 1>();
  }
  template <typename T>
  TensorView<const T, 1> vec() const {
    return WithRank<const T, 1>();
  }

  template <typename T>
  TensorView<T, 2> matrix() {
    return WithRank<T, 2>();
  }
  template <typename T>
  TensorView<const T, 2> matrix() const {
    return WithRank<const T, 2>();
  }

  template <typename T>
  TensorView<T, 1> flat() {
    return View<T, 1>({NumElements()});
  }
  template <typename T>
  TensorView<const T, 1> flat() const {
    return View<const T, 1>({NumElements()});
  }

  /// Keeps the last `kRank - 1` axes, and merges the rest into the first.
  template <typename T, std::size_t kRank = 2>
  TensorView<T, kRank> flat_inner_dims() {
    return View<T, kRank>(Merged(kRank, true));
  }
  template <typename T, std::size_t kRank = 2>
  TensorView<const T, kRank> flat_inner_dims() const {
    return View<const T, kRank>(Merged(kRank, true));
  }

  /// Keeps the first `kRank - 1` axes, and merges the rest into the last.
  template <typename T, std::size_t kRank = 2>
  TensorView<T, kRank> flat_outer_dims() {
    return View<T, kRank>(Merged(kRank, false));
  }
  template <typename T, std::size_t kRank = 2>
  TensorView<const T, kRank> flat_outer_dims() const {
    return View<const T, kRank>(Merged(kRank, false));
  }

  /// The first elements, nested as in `[[1, 2], [3, ...]]`. A negative limit shows them all.
  std::string SummarizeValue(std::int64_t limit) const {
    if (!HasElements()) return data_ ? "<opaque>" : "<none>";
    if (NumElements() == 0) return "[]";
    std::string text;
    Summarize(0, 0, false, limit, text);
    return text;
  }

  std::string DebugString(int limit = 3) const {
    return "Tensor<type: " + DataTypeString(dtype()) + " shape: " + shape_.DebugString() +
           " values: " + SummarizeValue(limit) + ">";
  }

  /// Prints the elements. Of more than a thousand, it prints the corners, the dtype and the shape.
  friend std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
    if (tensor.NumElements() <= kMaxPrinted) return out << tensor.SummarizeValue(-1);
    std::string text;
    std::int64_t room = kMaxPrinted;
    tensor.Summarize(0, 0, true, room, text);
    return out << text << " (" << DataTypeString(tensor.dtype()) << " of shape " << tensor.shape_
               << ")";
  }

 private:
  friend struct internal::TensorAccess;

  // How many elements are printed, and how many at each end of a large tensor's axes.
  static constexpr std::int64_t kMaxPrinted = 1000, kEdge = 3;

  Tensor(DataType dtype, TensorShape shape, std::shared_ptr<void> data,
         std::shared_ptr<internal::Mapping> mapping = nullptr)
      : dtype_(dtype),
        shape_(std::move(shape)),
        data_(std::move(data)),
        mapping_(std::move(mapping)) {}

  bool HasElements() const { return internal::HasElements(dtype()); }

  template <typename T, std::size_t kRank>
  TensorView<T, kRank> WithRank() const {
    return View<T, kRank>(shape_);
  }

  template <typename T, std::size_t kRank>
  TensorView<T, kRank> View(const TensorShape& shape) const {
    CheckView(DataTypeToEnum<T>::value, static_cast<int>(kRank), shape);
    if (mapping_ && !std::is_const_v<T>) mapping_->exposed = true;
    std::array<std::int64_t, kRank> sizes{};
    int axis = 0;
    for (std::int64_t& size : sizes) size = shape.dim_size(axis++);
    return {static_cast<T*>(data_.get()), sizes};
  }

  // The shape with `rank` axes: at one end, axes are merged or ones are added.
  TensorShape Merged(std::size_t rank, bool at_front) const {
    std::vector<std::int64_t> sizes = shape_.dim_sizes();
    if (at_front) std::reverse(sizes.begin(), sizes.end());
    for (std::size_t i = rank; rank > 0 && i < sizes.size(); ++i) sizes[rank - 1] *= sizes[i];
    sizes.resize(rank, 1);
    if (at_front) std::reverse(sizes.begin(), sizes.end());
    return sizes;
  }

  void CheckView(DataType wanted, int rank, const TensorShape& shape) const {
    std::string problem;
    if (dtype() != wanted)
      problem = DataTypeString(wanted);
    else if (shape.dims() != rank)
      problem = "rank " + std::to_string(rank);
    else if (shape.num_elements() != NumElements())
      problem = "shape " + shape.DebugString();
    else
      return;
    internal::Throw<std::invalid_argument>("cannot view a tensor of dtype " +
                                           DataTypeString(dtype()) + " and shape " +
                                           shape_.DebugString() + " as one of " + problem);
  }

  // Appends the part at a row-major `position` among the axes so far. Each element uses up `room`.
  void Summarize(int axis, std::int64_t position, bool corners_only, std::int64_t& room,
                 std::string& text) const {
    if (room == 0) {
      text += "...";
    } else if (axis == dims()) {
      --room;
      internal::Visit(dtype_, [&](auto zero) {
        text += internal::ElementText(static_cast<const decltype(zero)*>(data_.get())[position]);
      });
    } else {
      const std::int64_t size = dim_size(axis);
      text += '[';
      for (std::int64_t i = 0; i < size; ++i) {
        const bool last = room == 0;
        if (i) text += ", ";
        if (corners_only && !last && i == kEdge && size > 2 * kEdge) {
          text += "..., ";
          i = size - kEdge;
        }
        Summarize(axis + 1, position * size + i, corners_only, room, text);
        if (last) break;
      }
      text += ']';
    }
  }

  DataType dtype_ = DT_INVALID;
  TensorShape shape_;
  std::shared_ptr<void> data_;  // the elements, or an opaque value's internal::Handle
  std::shared_ptr<internal::Mapping> mapping_;  // if they are in a file or in shared memory
};

namespace internal {

struct TensorAccess {
  static Tensor Adopt(DataType dtype, TensorShape shape, std::shared_ptr<void> data) {
    return Tensor(dtype, std::move(shape), std::move(data));
  }
  static const void* Data(const Tensor& tensor) { return tensor.data_.get(); }

  // Not initialized on failure, which errno explains.
  static Tensor Map(DataType dtype, const TensorShape& shape, std::shared_ptr<SharedFile> file,
                    std::uint64_t offset) {
    const auto size = static_cast<std::size_t>(shape.num_elements() * DataTypeSize(dtype));
    const auto mapping = Mapping::Of(std::move(file), offset, size);
    if (!mapping) return {};
    return Tensor(dtype, shape, std::shared_ptr<void>(mapping, mapping->At(offset)), mapping);
  }
  // Null unless a file is sure to hold the elements.
  static const Mapping* UnchangedMapping(const Tensor& tensor) {
    return tensor.mapping_ && !tensor.mapping_->exposed ? tensor.mapping_.get() : nullptr;
  }
};

// Copies all of `from` into `to`, which has its dtype, starting at element `offset` there.
inline void CopyElements(const Tensor& from, Tensor& to, std::int64_t offset) {
  if (from.dtype() == DT_STRING) {
    const auto* strings = static_cast<const tstring*>(from.data());
    std::copy(strings, strings + from.NumElements(), static_cast<tstring*>(to.data()) + offset);
  } else {
    char* start = static_cast<char*>(to.data()) + offset * DataTypeSize(to.dtype());
    std::memcpy(start, TensorAccess::Data(from), from.TotalBytes());
  }
}

}  // namespace internal

namespace tensor {

/// A tensor with elements of its own. An opaque value is shared, since nothing can change it.
inline Tensor DeepCopy(const Tensor& original) {
  if (!internal::HasElements(original.dtype())) return original;
  Tensor copy(original.dtype(), original.shape());
  internal::CopyElements(original, copy, 0);
  return copy;
}

/// A tensor whose elements are the caller's, in row-major order. Nothing is copied, so they must
/// outlast it. A constant takes its own copy, and a feed is not read after `Run` returns.
template <typename T>
Tensor Borrow(const T* elements, const TensorShape& shape) {
  if (shape.num_elements() == 0) return Tensor(DataTypeToEnum<T>::value, shape);
  if (!elements) internal::Throw<std::invalid_argument>("cannot borrow elements from null");
  std::shared_ptr<void> unowned(const_cast<T*>(elements), [](void*) {});
  return internal::TensorAccess::Adopt(DataTypeToEnum<T>::value, shape, std::move(unowned));
}

/// As above, for all of a vector. The wrong number of elements throws std::invalid_argument.
template <typename T>
Tensor Borrow(const std::vector<T>& elements, const TensorShape& shape) {
  if (static_cast<std::int64_t>(elements.size()) != shape.num_elements()) {
    internal::Throw<std::invalid_argument>(
        internal::Spell(elements.size(), " values cannot have the shape ", shape));
  }
  return Borrow(elements.data(), shape);
}
template <typename T>
Tensor Borrow(const std::vector<T>&&, const TensorShape&) = delete;

}  // namespace tensor

namespace internal {

// The present value of a tensor, to keep. If it is large, it is where every worker can map it.
inline Tensor Frozen(const Tensor& value) {
  const Mapping* mapping = TensorAccess::UnchangedMapping(value);
  std::shared_ptr<SharedFile> file = mapping ? mapping->file : nullptr;
  if (!file && value.TotalBytes() >= kWorthSharing) {
    file = SharedFile::NewSegment();
    if (file && !file->Write(value.tensor_data(), 0)) file = nullptr;
  }
  if (file && value.TotalBytes()) {
    const std::uint64_t offset = mapping ? mapping->OffsetOf(TensorAccess::Data(value)) : 0;
    Tensor frozen = TensorAccess::Map(value.dtype(), value.shape(), std::move(file), offset);
    if (frozen.IsInitialized()) return frozen;
  }
  return tensor::DeepCopy(value);
}

}  // namespace internal
}  // namespace opwright
