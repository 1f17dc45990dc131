// Runs examples, and prints what they fetch in the form that harness.py reads.
#pragma once

#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "opwright/client_session.h"

namespace opwright_recorder {

inline std::string Hex(const std::string& bytes) {
  std::string digits;
  for (unsigned char byte : bytes) {
    for (int digit : {byte / 16, byte % 16}) digits += "0123456789abcdef"[digit];
  }
  return digits;
}

inline std::string Word(const std::string& value) { return "x" + Hex(value); }

template <typename T>
std::string Word(const T& value) {
  return opwright::internal::ElementText(+value);
}

template <typename T>
std::string Word(const std::complex<T>& value) {
  return Word(value.real()) + "," + Word(value.imag());
}

inline void Print(const opwright::Tensor& tensor) {
  if (!tensor.IsInitialized()) {
    std::cout << "@absent" << std::endl;
    return;
  }
  std::cout << "@tensor " << DataTypeString(tensor.dtype()) << " " << tensor.shape();
  opwright::internal::Visit(tensor.dtype(), [&](auto zero) {
    for (const auto& element : tensor.flat<decltype(zero)>()) std::cout << " " << Word(element);
  });
  std::cout << std::endl;
}

struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class ClientSession {
 public:
  explicit ClientSession(const opwright::Scope& scope) : scope_(scope), session_(scope) {}

  opwright::Status Run(const opwright::OutputList& fetches,
                       std::vector<opwright::Tensor>* outputs) {
    return Run({}, fetches, {}, outputs);
  }

  // An error is thrown, since the example would abort on it.
  opwright::Status Run(const opwright::ClientSession::FeedType& feeds,
                       const opwright::OutputList& fetches,
                       const std::vector<opwright::Operation>& targets,
                       std::vector<opwright::Tensor>* outputs) {
    opwright::Status status = scope_.status();
    status.Update(session_.Run(feeds, fetches, targets, outputs));
    if (opwright::errors::IsInvalidArgument(status)) throw Refusal(status.message());
    if (!status.ok()) throw std::runtime_error(status.message());
    for (const opwright::Tensor& tensor : *outputs) Print(tensor);
    return status;
  }

 private:
  opwright::Scope scope_;
  opwright::ClientSession session_;
};

inline void Run(int number, int (*example)()) {
  std::cout << "@example " << number << std::endl;
  try {
    example();
  } catch (const Refusal& refusal) {
    std::cout << "@refused " << Hex(refusal.what()) << std::endl;
  } catch (const std::exception& error) {
    std::cout << "@error " << Hex(error.what()) << std::endl;
  }
}

}  // namespace opwright_recorder
