// What the functions in `eager` need, each of which runs one op at once.
#pragma once

#include <stdexcept>
#include <tuple>
#include <utility>
#include <vector>

#include "opwright/client_session.h"

namespace opwright {

/// What a function in `eager` throws. With exceptions off, it prints the status and aborts.
class StatusError : public std::runtime_error {
 public:
  explicit StatusError(Status status)
      : std::runtime_error(status.ToString()), status_(std::move(status)) {}

  const Status& status() const { return status_; }

 private:
  Status status_;
};

namespace v1 {

/// Runs one operation, and hands out its tensors in the order of the spec's outputs.
class EagerCall {
 public:
  EagerCall(const Scope& scope, const Worker& worker, const Operation& op) : op_(op) {
    OutputList fetches;
    for (int i = 0; i < op.num_outputs(); ++i) fetches.push_back(op.output(i));
    Status status = scope.status();
    if (status.ok()) status = ClientSession(scope, worker).Run({}, fetches, {op}, &results_);
#ifdef __cpp_exceptions
    if (!status.ok()) throw StatusError(std::move(status));
#else
    OPWRIGHT_CHECK_OK(status);
#endif
  }

  std::vector<Tensor> GetOutputList(int position) const {
    std::vector<Tensor> list;
    const auto& outputs = internal::GraphAccess::Def(op_.node()).outputs;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i].position == position) list.push_back(results_[i]);
    }
    return list;
  }
  Tensor GetOutput(int position) const { return GetOutputList(position).front(); }

 private:
  Operation op_;
  std::vector<Tensor> results_;
};

}  // namespace v1
}  // namespace opwright
