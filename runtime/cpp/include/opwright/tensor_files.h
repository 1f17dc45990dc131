// Tensors that are files, which every worker maps rather than copies, and how to save one.
#pragma once

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "opwright/status.h"
#include "opwright/tensor.h"

namespace opwright {
namespace internal {

// The dictionary at the start of a .npy file.
class NpyHeader {
 public:
  // Gives what is wrong with the file, or nothing.
  std::string Read(const SharedFile& file) {
    std::string start(kMaxSize, '\0');
    const auto count = ::pread(file.descriptor(), start.data(), start.size(), 0);
    if (count < 12 || start.compare(0, 6, "\x93NUMPY") || start[6] < 1 || start[6] > 3) {
      return kNotNpy;
    }
    const std::size_t width = start[6] == 1 ? 2 : 4;
    std::uint32_t length = 0;
    start.copy(reinterpret_cast<char*>(&length), width, 8);
    offset = 8 + width + length;
    text_ = start.substr(8 + width, length);

    const std::string_view order = Entry("fortran_order", ",}"), code = Entry("descr", ",}");
    if (!ReadShape(Entry("shape", ")")) || code.empty() || order.empty()) return kNotNpy;
    if (order != "False" && std::count_if(sizes.begin(), sizes.end(), IsSeveral) > 1) {
      return "is in Fortran order: save numpy.ascontiguousarray(array)";
    }
    return ReadDtype(std::string(code.substr(1, code.size() - 2)));
  }

  DataType dtype = DT_INVALID;
  std::vector<std::int64_t> sizes;
  std::uint64_t offset = 0;

 private:
  static constexpr std::size_t kMaxSize = 1 << 16;
  static constexpr const char* kNotNpy = "is not a .npy file";

  static bool IsSeveral(std::int64_t size) { return size > 1; }

  // The text of a key's value, up to one of `ends`. It is empty if there is none.
  std::string_view Entry(const char* key, const char* ends) const {
    const std::size_t start = text_.find_first_not_of(": ", text_.find(':', text_.find(key)));
    const std::size_t end = text_.find_first_of(ends, start);
    return end == text_.npos ? "" : std::string_view(text_).substr(start, end - start);
  }

  bool ReadShape(std::string_view text) {
    if (text.empty() || text[0] != '(') return false;
    const char* const end = text.data() + text.size();
    for (const char* next = text.data() + 1; next != end;) {
      if (*next == ',' || *next == ' ' || *next == 'L') {
        ++next;
        continue;
      }
      const auto result = std::from_chars(next, end, sizes.emplace_back());
      if (result.ec != std::errc()) return false;
      next = result.ptr;
    }
    return CountElements(sizes) >= 0;
  }

  std::string ReadDtype(const std::string& code) {
    constexpr std::pair<char, const char*> kKinds[] = {
        {'i', "int"}, {'u', "uint"}, {'f', "float"}, {'c', "complex"}};
    if (code == "|b1") dtype = DT_BOOL;
    for (const auto& [letter, kind] : kKinds) {
      for (int width : {1, 2, 4, 8, 16}) {
        if (!code.empty() && code.substr(1) == letter + std::to_string(width)) {
          dtype = DataTypeNamed(kind + std::to_string(8 * width));
        }
      }
    }
    if (dtype == DT_INVALID) {
      return "has the dtype " + code + ", but only numbers and bools can be mapped";
    }
    const bool swapped = code[0] == '>' && DataTypeSize(dtype) > 1;
    return swapped ? "is big-endian: save array.astype('<" + code.substr(1) + "')" : "";
  }

  std::string text_;
};

inline Status FileError(const std::string& path) {
  const int code = errno;
  return errors::FailedPrecondition(path, ": ", std::generic_category().message(code));
}

inline Status MapTensor(std::shared_ptr<SharedFile> file, const std::string& path, DataType dtype,
                        const TensorShape& shape, std::uint64_t offset, Tensor* tensor) {
  const auto width = static_cast<std::uint64_t>(DataTypeSize(dtype));
  if (!width) return errors::InvalidArgument("only numbers and bools can be mapped");
  const auto alignment = dtype == DT_COMPLEX64 || dtype == DT_COMPLEX128 ? width / 2 : width;
  if (offset % alignment) {
    return errors::InvalidArgument(DataTypeString(dtype), " must start at a multiple of ",
                                   alignment, " bytes, got ", offset);
  }
  const auto count = static_cast<std::uint64_t>(shape.num_elements());
  if (offset > file->size() || count > (file->size() - offset) / width) {
    return errors::InvalidArgument(path, " has ", file->size(), " bytes, but ",
                                   DataTypeString(dtype), " of shape ", shape, " takes ",
                                   count * width, ", from byte ", offset, " on");
  }
  Tensor mapped = count ? TensorAccess::Map(dtype, shape, file, offset) : Tensor(dtype, shape);
  if (!mapped.IsInitialized()) return FileError(path);
  *tensor = std::move(mapped);
  return {};
}

// Empty if a .npy file cannot hold the dtype.
inline std::string NpyHeaderOf(const Tensor& tensor) {
  const std::string name = DataTypeString(tensor.dtype());
  const int width = DataTypeSize(tensor.dtype());
  if (width == 0 || tensor.dtype() == DT_BFLOAT16) return "";
  const char kind = name[0] == 'q' ? name[1] : name[0];
  std::string text = Spell("{'descr': '<", kind, width, "', 'fortran_order': False, 'shape': (");
  if (tensor.dtype() == DT_BOOL) text[text.find('<')] = '|';
  for (std::int64_t size : tensor.shape().dim_sizes()) text += std::to_string(size) + ",";
  text += ")}";
  // After the magic, the version and the text's length, spaces align the elements.
  constexpr std::size_t kPrefixSize = 10, kAlignment = 64;
  text.append(kAlignment - 1 - (kPrefixSize + text.size()) % kAlignment, ' ') += '\n';
  const char sizes[] = {1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)};
  return "\x93NUMPY" + std::string(sizes, sizeof sizes) + text;
}

// Writes a new file and renames it, so that whatever has mapped the old one keeps its values.
inline Status ReplaceFile(const std::string& path, std::string_view header,
                          std::string_view elements) {
  const std::unique_ptr<char, void (*)(void*)> real(::realpath(path.c_str(), nullptr), std::free);
  const std::string target = real ? real.get() : path;
  struct stat old = {};
  const bool exists = ::stat(target.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    return errors::InvalidArgument(path, " is not a regular file");
  }
  static std::atomic<std::uint64_t> count{0};
  const std::string folder = target.substr(0, target.rfind('/') + 1);
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const std::string partial = Spell(folder, ".opwright-", ::getpid(), "-", now, "-", ++count);
  const auto file = SharedFile::Create(partial);
  if (!file) return FileError(path);
  const bool is_saved = (!exists || ::fchmod(file->descriptor(), old.st_mode & 0777) == 0) &&
                        file->Write(header, 0) && file->Write(elements, header.size()) &&
                        ::fsync(file->descriptor()) == 0 &&
                        std::rename(partial.c_str(), target.c_str()) == 0;
  if (is_saved) return {};
  const Status failure = FileError(path);
  ::unlink(partial.c_str());
  return failure;
}

}  // namespace internal

namespace tensor {

/// Writes a NumPy .npy file. It replaces any other in one step, so that a tensor which has mapped
/// that keeps its values. A quantised dtype is saved as its integers.
inline Status SaveNpy(const std::string& path, const Tensor& tensor) {
  const std::string header = internal::NpyHeaderOf(tensor);
  if (header.empty()) {
    return errors::InvalidArgument("a .npy file cannot hold ", DataTypeString(tensor.dtype()));
  }
  return internal::ReplaceFile(path, header, tensor.tensor_data());
}

/// Makes `tensor` the array in a NumPy .npy file, without reading or copying it. As a constant or
/// a feed, every worker maps the same file. It must hold numbers or bools, row-major and
/// little-endian, and must not be written to while it is in use. It may be replaced by renaming.
///
/// Writing to the tensor leaves the file as it is. So once `data()` or a view that is not const
/// has been taken, the tensor is copied to workers like any other.
inline Status MapNpy(const std::string& path, Tensor* tensor) {
  auto file = internal::SharedFile::Open(path);
  if (!file) return internal::FileError(path);
  internal::NpyHeader header;
  if (const std::string problem = header.Read(*file); !problem.empty()) {
    return errors::InvalidArgument(path, " ", problem);
  }
  return internal::MapTensor(file, path, header.dtype, header.sizes, header.offset, tensor);
}

/// As `MapNpy`, for bare elements that start at an offset in any file.
inline Status MapFile(const std::string& path, DataType dtype, const TensorShape& shape,
                      std::uint64_t offset, Tensor* tensor) {
  auto file = internal::SharedFile::Open(path);
  if (!file) return internal::FileError(path);
  return internal::MapTensor(file, path, dtype, shape, offset, tensor);
}

}  // namespace tensor
}  // namespace opwright
