// All that generated headers use. People publish those, so nothing here changes or goes away.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opwright/attr_values.h"
#include "opwright/eager.h"
#include "opwright/input.h"
#include "opwright/internal/inference.h"
#include "opwright/internal/text.h"
#include "opwright/ops/const_op.h"
#include "opwright/scope.h"

namespace opwright::v1 {

using Library = internal::Library;

/// Adds one op to a graph. Names are the spec's, and must be string literals.
class OpBuilder {
 public:
  OpBuilder(const Scope& scope, const Library& library, const char* op) : scope_(scope) {
    def_.library = &library;
    def_.type = op;
    def_.name = scope.GetUniqueNameForOp(op);
  }

  /// `type` and `length` name the variables that the input binds, where an output needs them.
  OpBuilder& AddInput(const char* name, const Input& input, const char* type = "") {
    def_.inputs.push_back({name, false, {Connect(name, input)}});
    BindTypes(type, {KnownType(input)});
    return *this;
  }
  OpBuilder& AddInput(const char* name, const InputList& inputs, const char* type = "",
                      const char* length = "") {
    def_.inputs.push_back({name, true, {}});
    std::vector<DataType> dtypes;
    for (const Input& input : inputs) {
      const std::string label = name + ("[" + std::to_string(dtypes.size()) + "]");
      def_.inputs.back().edges.push_back(Connect(label, input));
      dtypes.push_back(KnownType(input));
    }
    Bind(length).length = static_cast<std::int64_t>(dtypes.size());
    BindTypes(type, dtypes);
    return *this;
  }
  template <typename T>
  OpBuilder& AddInput(const char* name, const std::optional<T>& input, const char* type = "",
                      [[maybe_unused]] const char* length = "") {
    if (!input) return *this;
    if constexpr (std::is_same_v<T, InputList>)
      return AddInput(name, *input, type, length);
    else
      return AddInput(name, *input, type);
  }

  /// Lets a plain number, if that input was given one, give way to the op's tensors.
  OpBuilder& Weaken(std::string_view name) {
    for (internal::NodeInput& input : def_.inputs) input.is_weak |= input.name == name;
    return *this;
  }

  template <typename T>
  OpBuilder& SetAttr(const char* name, const T& value) {
    def_.attrs.push_back({name, false, {}, {}});
    Append(value);
    return *this;
  }
  template <typename T>
  OpBuilder& SetAttr(const char* name, const AttrList<T>& values) {
    def_.attrs.push_back({name, true, {}, {}});
    for (const T& value : values) Append(value);
    return *this;
  }
  template <typename T>
  OpBuilder& SetAttr(const char* name, const std::optional<T>& value) {
    return value ? SetAttr(name, *value) : *this;
  }
  template <typename T>
  OpBuilder& SetAttr(const char* name, const OneOrList<T>& values) {
    SetAttr(name, static_cast<const AttrList<T>&>(values));
    def_.attrs.back().is_list = values.is_list();
    return *this;
  }
  /// For an attr that has a default, which an empty `value` does not ask for.
  template <typename T>
  OpBuilder& SetNullableAttr(const char* name, const std::optional<T>& value) {
    if (!value) def_.attrs.push_back({name, false, {"null"}, {}});
    return SetAttr(name, value);
  }

  /// Says that a worker knows the dtypes of the outputs that are not known here.
  OpBuilder& DeriveTypes() {
    def_.derive_type = internal::Inference::DeriveType;
    return *this;
  }
  /// Makes unknown what the inputs have bound a variable to, since they are promoted.
  OpBuilder& Promote(const char* type) {
    for (DataType& dtype : Bind(type).dtypes) dtype = DT_INVALID;
    return *this;
  }

  /// An output's dtype: fixed, or the name of a type variable.
  struct Type {
    Type(DataType fixed) : dtype(fixed) {}
    Type(const char* name) : variable(name) {}

    DataType dtype = DT_INVALID;
    const char* variable = nullptr;
  };

  OpBuilder& AddOutput(Type type) {
    def_.outputs.push_back({Resolve(type), position_++, -1});
    return *this;
  }
  /// A list of one dtype, whose length is that variable's value.
  OpBuilder& AddOutputList(Type type, const char* length) {
    const std::int64_t count = Bind(length).length;
    if (count >= 0 && count <= kMaxListLength) {
      return AddOutputs(std::vector<DataType>(static_cast<std::size_t>(count), Resolve(type)));
    }
    Fail(length + (" is " + std::to_string(count)) + ", but a list has from 0 to " +
         std::to_string(kMaxListLength) + " tensors");
    return *this;
  }
  /// A list of one dtype, whose length a worker works out from the rule. Call it after `SetAttr`.
  OpBuilder& AddRuledOutputList(Type type, const char* name, const char* rule) {
    const auto& graph = internal::ScopeAccess::GraphOf(scope_);
    if (graph->is_eager) {
      def_.outputs.push_back({Resolve(type), position_++, internal::NodeOutput::kWholeList});
      return *this;
    }
    std::int64_t count = 0;
    if (status_.ok()) status_ = internal::Inference::ListLength(graph, def_, position_, count);
    if (count >= 0) {
      return AddOutputs(std::vector<DataType>(static_cast<std::size_t>(count), Resolve(type)));
    }
    Fail(internal::Spell("the list ", name, " has ", rule, " items, which is not known while the ",
                         "graph is built: give the placeholders that it depends on a shape, or ",
                         "use the op's function in `eager`"));
    return *this;
  }
  /// A list with a tensor for each dtype of the variable.
  OpBuilder& AddMixedOutputs(const char* types) { return AddOutputs(Bind(types).dtypes); }

  /// After a mistake, the operation is empty and the scope has the error.
  Operation Build() { return internal::ScopeAccess::Add(scope_, std::move(def_), status_); }

 private:
  static constexpr std::int64_t kMaxListLength = 1 << 20;

  struct Variable {
    std::string name;
    std::vector<DataType> dtypes;
    std::int64_t length = 0;
  };

  Variable& Bind(const char* name) {
    for (Variable& variable : variables_) {
      if (variable.name == name) return variable;
    }
    variables_.push_back({name, {}, 0});
    return variables_.back();
  }

  // Building asks no worker for a dtype. What depends on one that is derived is derived too.
  DataType KnownType(const Input& input) {
    if (!input.node()) return input.data_type();
    const internal::Graph& graph = *internal::ScopeAccess::GraphOf(scope_);
    if (graph.Refusal(input.output())) return DT_INVALID;
    const std::optional<DataType> known = graph.KnownType({input.node(), input.index()});
    if (!known) def_.derive_type = internal::GraphAccess::Def(input.node()).derive_type;
    return known.value_or(DT_INVALID);
  }

  // Python widens ids of mixed integer types, so the widest input decides.
  void BindTypes(const char* name, const std::vector<DataType>& dtypes) {
    std::vector<DataType>& bound = Bind(name).dtypes;
    if (bound.empty()) bound = dtypes;
    for (std::size_t i = 0; i < bound.size() && i < dtypes.size(); ++i) {
      bound[i] = Wider(bound[i], dtypes[i]);
    }
  }

  static DataType Wider(DataType a, DataType b) {
    return a == DT_INVALID || DataTypeSize(b) > DataTypeSize(a) ? b : a;
  }

  DataType Resolve(Type type) {
    if (!type.variable) return type.dtype;
    for (DataType dtype : Bind(type.variable).dtypes) type.dtype = Wider(type.dtype, dtype);
    return type.dtype;
  }

  OpBuilder& AddOutputs(const std::vector<DataType>& dtypes) {
    int item = 0;
    for (DataType dtype : dtypes) def_.outputs.push_back({dtype, position_, item++});
    ++position_;
    return *this;
  }

  internal::Edge Connect(const std::string& label, const Input& input) {
    internal::Graph& graph = *internal::ScopeAccess::GraphOf(scope_);
    if (!input.status().ok()) {
      Fail(label + ": " + input.status().message());
    } else if (input.tensor().IsInitialized()) {
      std::string name = graph.UniqueName(def_.name + "/" + label);
      auto constant = internal::ConstantDef(std::move(name), input.tensor(), input.is_number());
      return {graph.Add(std::move(constant)).node(), 0};
    } else if (const char* refusal = graph.Refusal(input.output())) {
      Fail(label + refusal);
    }
    return {input.node(), input.index()};
  }

  // Each of these adds a value to the latest attr.
  void AppendJson(std::string json) { def_.attrs.back().json.push_back(std::move(json)); }
  void Append(bool value) { AppendJson(value ? "true" : "false"); }
  void Append(const std::string& value) { AppendJson(internal::Quote(value)); }
  void Append(std::int64_t value) {
    Bind(def_.attrs.back().name).length = value;
    AppendJson(std::to_string(value));
  }
  void Append(double value) { AppendJson(internal::FloatJson(value)); }
  void Append(const AttrValue& value) { AppendJson(value.DebugString()); }
  void Append(DataType value) {
    Bind(def_.attrs.back().name).dtypes.push_back(value);
    Append(DataTypeString(value));
  }
  void Append(const PartialTensorShape& value) { AppendJson(internal::ShapeJson(value)); }
  void Append(const Tensor& value) {
    if (!value.data()) Fail(def_.attrs.back().name + std::string(" is not a tensor with elements"));
    def_.attrs.back().tensors.push_back(tensor::DeepCopy(value));
  }

  void Fail(std::string message) { status_.Update(errors::InvalidArgument(std::move(message))); }

  const Scope& scope_;
  internal::NodeDef def_;
  std::vector<Variable> variables_;
  int position_ = 0;
  Status status_;
};

/// The tensors of the spec's output at this position.
inline OutputList GetOutputList(const Operation& op, int position) {
  OutputList list;
  for (int i = 0; i < op.num_outputs(); ++i) {
    const auto& outputs = internal::GraphAccess::Def(op.node()).outputs;
    if (outputs[static_cast<std::size_t>(i)].position == position) list.push_back(op.output(i));
  }
  return list;
}

/// Past the end it is an empty Output, which is an error only where it is used.
inline Output GetItem(const OutputList& list, std::size_t index) {
  return index < list.size() ? list[index] : Output();
}

inline Output GetOutput(const Operation& op, int position) {
  return GetItem(GetOutputList(op, position), 0);
}

}  // namespace opwright::v1
