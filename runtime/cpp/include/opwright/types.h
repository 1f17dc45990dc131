// Dtypes, and the C++ type of each one's elements.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>

namespace opwright {

/// The numbers are TensorFlow's.
enum DataType {
  DT_INVALID = 0,  ///< Not known until the op runs, or no tensor at all.
  DT_FLOAT = 1,
  DT_DOUBLE = 2,
  DT_INT32 = 3,
  DT_UINT8 = 4,
  DT_INT16 = 5,
  DT_INT8 = 6,
  DT_STRING = 7,
  DT_COMPLEX64 = 8,
  DT_INT64 = 9,
  DT_BOOL = 10,
  DT_QINT8 = 11,
  DT_QUINT8 = 12,
  DT_QINT32 = 13,
  DT_BFLOAT16 = 14,
  DT_QINT16 = 15,
  DT_QUINT16 = 16,
  DT_UINT16 = 17,
  DT_COMPLEX128 = 18,
  DT_HALF = 19,
  DT_VARIANT = 21,  ///< An opaque value, such as a CSR matrix.
  DT_UINT32 = 22,
  DT_UINT64 = 23,
};

namespace internal {

// A 16-bit IEEE float. It is for storage: arithmetic goes through float.
template <int kFractionBits>
class Float16 {
 public:
  Float16() = default;

  // Rounds to the nearest value, and to an even one on a tie.
  explicit Float16(double value) {
    const double magnitude = std::fabs(value);
    int bits = kInfinity;
    if (std::isnan(value)) {
      bits |= kOne / 2;
    } else if (magnitude < std::ldexp(1.0, kBias + 1)) {
      const int exponent = magnitude < std::ldexp(1.0, 1 - kBias) ? 1 - kBias : std::ilogb(value);
      const double units = std::nearbyint(std::ldexp(magnitude, kFractionBits - exponent));
      // The leading bit of `units` carries into the exponent.
      bits = (exponent + kBias - 1) * kOne + static_cast<int>(units);
    }
    bits_ = static_cast<std::uint16_t>(bits | (std::signbit(value) ? kSign : 0));
  }

  operator float() const {
    const int exponent = (bits_ & kInfinity) / kOne, fraction = bits_ % kOne;
    float magnitude =
        fraction ? std::numeric_limits<float>::quiet_NaN() : std::numeric_limits<float>::infinity();
    if ((bits_ & kInfinity) != kInfinity) {
      const auto units = static_cast<float>(exponent ? kOne + fraction : fraction);
      magnitude = std::ldexp(units, (exponent ? exponent : 1) - kBias - kFractionBits);
    }
    return bits_ & kSign ? -magnitude : magnitude;
  }

 private:
  static constexpr int kSign = 1 << 15, kOne = 1 << kFractionBits, kInfinity = kSign - kOne;
  static constexpr int kBias = (1 << (14 - kFractionBits)) - 1;

  std::uint16_t bits_ = 0;
};

template <typename Integer>
struct Quantized {
  Quantized() = default;
  Quantized(Integer integer) : value(integer) {}
  operator Integer() const { return value; }

  Integer value = 0;
};

}  // namespace internal

using half = internal::Float16<10>;
using bfloat16 = internal::Float16<7>;
using complex64 = std::complex<float>;
using complex128 = std::complex<double>;
using std::string;
using tstring = std::string;
using qint8 = internal::Quantized<std::int8_t>;
using qint16 = internal::Quantized<std::int16_t>;
using qint32 = internal::Quantized<std::int32_t>;
using quint8 = internal::Quantized<std::uint8_t>;
using quint16 = internal::Quantized<std::uint16_t>;
using int8 = std::int8_t;
using int16 = std::int16_t;
using int32 = std::int32_t;
using int64 = std::int64_t;
using uint8 = std::uint8_t;
using uint16 = std::uint16_t;
using uint32 = std::uint32_t;
using uint64 = std::uint64_t;

// Each dtype that has elements: its constant, its C++ type and its name in specs.
#define OPWRIGHT_INTERNAL_DTYPES(X)          \
  X(DT_BOOL, bool, "bool")                   \
  X(DT_INT8, int8, "int8")                   \
  X(DT_INT16, int16, "int16")                \
  X(DT_INT32, int32, "int32")                \
  X(DT_INT64, int64, "int64")                \
  X(DT_UINT8, uint8, "uint8")                \
  X(DT_UINT16, uint16, "uint16")             \
  X(DT_UINT32, uint32, "uint32")             \
  X(DT_UINT64, uint64, "uint64")             \
  X(DT_BFLOAT16, bfloat16, "bfloat16")       \
  X(DT_HALF, half, "float16")                \
  X(DT_FLOAT, float, "float32")              \
  X(DT_DOUBLE, double, "float64")            \
  X(DT_COMPLEX64, complex64, "complex64")    \
  X(DT_COMPLEX128, complex128, "complex128") \
  X(DT_STRING, tstring, "string")            \
  X(DT_QINT8, qint8, "qint8")                \
  X(DT_QINT16, qint16, "qint16")             \
  X(DT_QINT32, qint32, "qint32")             \
  X(DT_QUINT8, quint8, "quint8")             \
  X(DT_QUINT16, quint16, "quint16")

/// The dtype's name in specs, such as `float32`.
inline std::string DataTypeString(DataType dtype) {
#define OPWRIGHT_CASE(constant, Type, name) \
  if (dtype == constant) return name;
  OPWRIGHT_INTERNAL_DTYPES(OPWRIGHT_CASE)
#undef OPWRIGHT_CASE
  return dtype == DT_VARIANT ? "opaque" : "invalid";
}

/// The bytes in one element, or 0 if that is not fixed.
inline int DataTypeSize(DataType dtype) {
#define OPWRIGHT_CASE(constant, Type, name) \
  if (dtype == constant) return constant == DT_STRING ? 0 : static_cast<int>(sizeof(Type));
  OPWRIGHT_INTERNAL_DTYPES(OPWRIGHT_CASE)
#undef OPWRIGHT_CASE
  return 0;
}

namespace internal {

inline DataType DataTypeNamed(const std::string& wanted) {
#define OPWRIGHT_CASE(constant, Type, name) \
  if (wanted == name) return constant;
  OPWRIGHT_INTERNAL_DTYPES(OPWRIGHT_CASE)
#undef OPWRIGHT_CASE
  return DT_INVALID;
}

inline bool HasElements(DataType dtype) { return dtype == DT_STRING || DataTypeSize(dtype) > 0; }

// Calls `visitor` with a value of the dtype's element type, if it has one.
template <typename Visitor>
void Visit(DataType dtype, Visitor visitor) {
#define OPWRIGHT_CASE(constant, Type, name) \
  if (dtype == constant) return visitor(Type());
  OPWRIGHT_INTERNAL_DTYPES(OPWRIGHT_CASE)
#undef OPWRIGHT_CASE
}

template <typename T>
constexpr DataType DataTypeOf() {
#define OPWRIGHT_CASE(constant, Type, name) \
  if (std::is_same_v<T, Type>) return constant;
  OPWRIGHT_INTERNAL_DTYPES(OPWRIGHT_CASE)
#undef OPWRIGHT_CASE
  // One of `long` and `long long` is not int64_t.
  if (std::is_integral_v<T> && sizeof(T) == 8) return std::is_signed_v<T> ? DT_INT64 : DT_UINT64;
  return DT_INVALID;
}

// The element type that holds a literal of type T, if there is one.
template <typename T>
using ElementFor =
    std::enable_if_t<DataTypeOf<T>() != DT_INVALID || std::is_convertible_v<const T&, tstring>,
                     std::conditional_t<DataTypeOf<T>() != DT_INVALID, T, tstring>>;

}  // namespace internal

/// `DataTypeToEnum<float>::value` is `DT_FLOAT`.
template <typename T>
struct DataTypeToEnum {
  static constexpr DataType value = internal::DataTypeOf<std::remove_cv_t<T>>();
  static_assert(value != DT_INVALID, "no dtype has elements of this type");
  static constexpr DataType v() { return value; }
};

}  // namespace opwright
