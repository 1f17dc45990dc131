// What an op's constructor takes: another op's output, a tensor, or a literal.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "opwright/graph.h"
#include "opwright/status.h"
#include "opwright/tensor.h"

namespace opwright {

class Input {
 public:
  /// A tensor written as a literal: `4`, `"word"`, `{1.f, 2.f}`, `{{1, 2}, {3, 4}}`.
  /// Its dtype is that of the C++ values. A mistake is kept in `status`.
  struct Initializer {
    /// `{}` is an empty vector of floats.
    Initializer() : tensor(DT_FLOAT, {0}) {}

    Initializer(const Tensor& value) : tensor(value) {
      if (!value.IsInitialized()) status = errors::InvalidArgument("the tensor is not initialized");
    }

    template <typename T, typename = internal::ElementFor<T>>
    Initializer(const T& value) : tensor(value), is_number(tensor.dtype() != DT_STRING) {}

    /// `value` in every position.
    template <typename T, typename Element = internal::ElementFor<T>>
    Initializer(const T& value, const TensorShape& shape)
        : tensor(DataTypeToEnum<Element>::value, shape) {
      tensor.flat<Element>().setConstant(value);
    }

    template <typename T, typename = internal::ElementFor<T>>
    Initializer(std::initializer_list<T> values)
        : Initializer(values, {static_cast<std::int64_t>(values.size())}) {}

    /// `values` in row-major order.
    template <typename T, typename Element = internal::ElementFor<T>>
    Initializer(std::initializer_list<T> values, const TensorShape& shape) {
      if (static_cast<std::int64_t>(values.size()) != shape.num_elements()) {
        status = errors::InvalidArgument(std::to_string(values.size()) +
                                         " values cannot have the shape " + shape.DebugString());
        return;
      }
      tensor = Tensor(DataTypeToEnum<Element>::value, shape);
      std::copy(values.begin(), values.end(), static_cast<Element*>(tensor.data()));
    }

    template <typename T, typename Element = internal::ElementFor<T>>
    Initializer(const std::vector<T>& values)
        : tensor(DataTypeToEnum<Element>::value, {static_cast<std::int64_t>(values.size())}) {
      std::copy(values.begin(), values.end(), static_cast<Element*>(tensor.data()));
    }

    /// Rows of one dtype and one shape.
    Initializer(std::initializer_list<Initializer> rows) { status = Stack(rows); }

    Status status;
    Tensor tensor;
    /// A plain number gives way to a tensor where an op promotes, as it does in Python.
    bool is_number = false;

   private:
    Status Stack(std::initializer_list<Initializer> rows) {
      if (rows.size() == 0) {
        tensor = Initializer().tensor;
        return {};
      }
      const Tensor& first = rows.begin()->tensor;
      for (const Initializer& row : rows) {
        OPWRIGHT_RETURN_IF_ERROR(row.status);
        if (!row.tensor.data()) return errors::InvalidArgument("a literal holds an opaque value");
        if (row.tensor.shape() != first.shape()) {
          return errors::InvalidArgument("a literal has rows of the shapes " +
                                         first.shape().DebugString() + " and " +
                                         row.tensor.shape().DebugString());
        }
        if (row.tensor.dtype() != first.dtype()) {
          return errors::InvalidArgument("a literal mixes " + DataTypeString(first.dtype()) +
                                         " and " + DataTypeString(row.tensor.dtype()));
        }
      }
      std::vector<std::int64_t> sizes = first.shape().dim_sizes();
      sizes.insert(sizes.begin(), static_cast<std::int64_t>(rows.size()));
      tensor = Tensor(first.dtype(), sizes);
      std::int64_t offset = 0;
      for (const Initializer& row : rows) {
        internal::CopyElements(row.tensor, tensor, offset);
        offset += first.NumElements();
      }
      return {};
    }
  };

  Input(const Output& output) : output_(output) {}
  Input(const Initializer& literal)
      : status_(literal.status), tensor_(literal.tensor), is_number_(literal.is_number) {}
  Input(const Tensor& tensor) : Input(Initializer(tensor)) {}
  Input(std::initializer_list<Initializer> rows) : Input(Initializer(rows)) {}
  template <typename T, typename = internal::ElementFor<T>>
  Input(const T& value) : Input(Initializer(value)) {}
  template <typename T, typename = internal::ElementFor<T>>
  Input(const std::vector<T>& values) : Input(Initializer(values)) {}

  /// Null for a literal.
  Node* node() const { return output_.node(); }
  int index() const { return output_.index(); }
  const Output& output() const { return output_; }
  /// Initialized only for a literal.
  const Tensor& tensor() const { return tensor_; }
  DataType data_type() const { return node() ? output_.type() : tensor_.dtype(); }
  bool is_number() const { return is_number_; }
  const Status& status() const { return status_; }

 private:
  Status status_;
  Output output_;
  Tensor tensor_;
  bool is_number_ = false;
};

/// A tensor of `values` in row-major order. The wrong number throws std::invalid_argument.
template <typename T>
Tensor AsTensor(std::initializer_list<T> values, const TensorShape& shape) {
  const Input::Initializer literal(values, shape);
  if (!literal.status.ok()) internal::Throw<std::invalid_argument>(literal.status.message());
  return literal.tensor;
}

/// The tensors of a list input.
class InputList {
 public:
  InputList(std::initializer_list<Input> inputs) : inputs_(inputs) {}
  InputList(std::vector<Input> inputs) : inputs_(std::move(inputs)) {}
  InputList(const OutputList& outputs) : inputs_(outputs.begin(), outputs.end()) {}
  InputList(const std::vector<Tensor>& tensors) : inputs_(tensors.begin(), tensors.end()) {}

  std::size_t size() const { return inputs_.size(); }
  std::vector<Input>::const_iterator begin() const { return inputs_.begin(); }
  std::vector<Input>::const_iterator end() const { return inputs_.end(); }

 private:
  std::vector<Input> inputs_;
};

/// The values of a list attr. It is a std::vector that also converts from one of another type.
template <typename T>
class AttrList : public std::vector<T> {
 public:
  AttrList() = default;
  AttrList(std::initializer_list<T> values) : std::vector<T>(values) {}
  template <typename U, typename = std::enable_if_t<std::is_convertible_v<U, T>>>
  AttrList(const std::vector<U>& values) : std::vector<T>(values.begin(), values.end()) {}
};

}  // namespace opwright
