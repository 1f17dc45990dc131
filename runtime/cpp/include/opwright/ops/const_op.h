// The two ops that every project has.
#pragma once

#include <cmath>
#include <initializer_list>
#include <limits>
#include <type_traits>
#include <utility>

#include "opwright/input.h"
#include "opwright/scope.h"

namespace opwright {
namespace internal {

// Stores `from` in `to`. Floats round, integers must fit, and a fraction is no integer.
template <typename From, typename To>
bool Convert(const From& from, To& to) {
  constexpr bool from_complex = std::is_same_v<From, complex64> || std::is_same_v<From, complex128>;
  constexpr bool to_complex = std::is_same_v<To, complex64> || std::is_same_v<To, complex128>;
  if constexpr (std::is_same_v<From, tstring> || std::is_same_v<To, tstring> ||
                (from_complex && !to_complex)) {
    return false;
  } else if constexpr (from_complex) {
    to = To(from);
  } else if constexpr (to_complex) {
    to = To(static_cast<typename To::value_type>(+from));
  } else if constexpr (std::is_floating_point_v<decltype(+to)>) {
    to = To(static_cast<std::conditional_t<std::is_class_v<To>, double, To>>(+from));
  } else if constexpr (std::is_class_v<To>) {
    return Convert(from, to.value);
  } else if constexpr (std::is_floating_point_v<decltype(+from)>) {
    const double value = +from, limit = std::ldexp(1.0, std::numeric_limits<To>::digits);
    if (!(value >= (std::is_signed_v<To> ? -limit : 0) && value < limit)) return false;
    to = static_cast<To>(value);
    return static_cast<double>(to) == value;
  } else {
    const auto value = +from;
    to = static_cast<To>(value);
    return static_cast<decltype(+from)>(to) == value && (+to > 0) == (value > 0);
  }
  return true;
}

template <typename T>
Input::Initializer Converted(const Input::Initializer& literal) {
  const Tensor& from = literal.tensor;
  constexpr DataType dtype = DataTypeToEnum<T>::value;
  if (!literal.status.ok()) return literal;
  if (from.dtype() == dtype) return from;
  Input::Initializer result(Tensor(dtype, from.shape()));
  T* to = static_cast<T*>(result.tensor.data());
  const std::int64_t count = from.NumElements();
  std::int64_t done = 0;
  Visit(from.dtype(), [&](auto zero) {
    const auto* elements = static_cast<const decltype(zero)*>(from.data());
    while (done < count && Convert(elements[done], to[done])) ++done;
  });
  if (done < count) {
    result.status =
        errors::InvalidArgument("element " + std::to_string(done) + " of " +
                                from.SummarizeValue(10) + " does not fit " + DataTypeString(dtype));
  }
  return result;
}

}  // namespace internal

namespace ops {

/// A tensor that is part of the graph. It is copied now, unless it is a mapped file, and each
/// process gets it once. A large one is in memory that they all share.
inline Output Const(const Scope& scope, const Input::Initializer& value) {
  auto def =
      internal::ConstantDef(scope.GetUniqueNameForOp("Const"), value.tensor, value.is_number);
  return internal::ScopeAccess::Add(scope, std::move(def), value.status).output(0);
}

/// A constant whose values are converted to T: `Const<int64_t>(scope, {{1, 2}, {3, 4}})`.
template <typename T>
Output Const(const Scope& scope, const Input::Initializer& value) {
  return Const(scope, internal::Converted<T>(value));
}

/// A constant with `value` in every position.
template <typename T>
Output Const(const Scope& scope, const T& value, const TensorShape& shape) {
  return Const(scope, Input::Initializer(value, shape));
}

/// A constant with `values` in row-major order.
template <typename T>
Output Const(const Scope& scope, std::initializer_list<T> values, const TensorShape& shape) {
  return Const(scope, Input::Initializer(values, shape));
}

/// A tensor that is fed when the graph runs.
class Placeholder {
 public:
  struct Attrs {
    /// What a fed tensor's shape must match. By default any shape does.
    [[nodiscard]] Attrs Shape(PartialTensorShape value) const { return {std::move(value)}; }

    PartialTensorShape shape_;
  };

  Placeholder(const Scope& scope, DataType dtype) : Placeholder(scope, dtype, Attrs()) {}
  Placeholder(const Scope& scope, DataType dtype, const Attrs& attrs) {
    internal::NodeDef def;
    def.type = "Placeholder";
    def.name = scope.GetUniqueNameForOp(def.type);
    def.shape = attrs.shape_;
    def.outputs.push_back({dtype, 0, -1});
    const bool valid = dtype == DT_VARIANT || internal::HasElements(dtype);
    const Status status = valid ? Status() : errors::InvalidArgument("the dtype is invalid");
    operation = internal::ScopeAccess::Add(scope, std::move(def), status);
    output = operation.output(0);
  }

  [[nodiscard]] static Attrs Shape(PartialTensorShape value) { return {std::move(value)}; }

  operator ::opwright::Output() const { return output; }
  operator ::opwright::Input() const { return output; }
  ::opwright::Node* node() const { return output.node(); }

  ::opwright::Operation operation;
  ::opwright::Output output;
};

}  // namespace ops
}  // namespace opwright
