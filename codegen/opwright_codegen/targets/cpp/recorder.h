// Runs examples, and prints what they fetch in the form that harness.py reads.
#pragma once

#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include "opwright/client_session.h"
#include "opwright/eager.h"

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

// It stands for std::cout in an example.
struct Printer {
  Printer& operator<<(const opwright::Tensor& tensor) {
    Print(tensor);
    return *this;
  }
  Printer& operator<<(const char*) { return *this; }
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
    if (!status.ok()) throw opwright::StatusError(status);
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
  } catch (const opwright::StatusError& error) {
    const bool is_refusal = opwright::errors::IsInvalidArgument(error.status());
    std::cout << (is_refusal ? "@refused " : "@error ") << Hex(error.status().message())
              << std::endl;
  } catch (const std::exception& error) {
    std::cout << "@error " << Hex(error.what()) << std::endl;
  }
}

}  // namespace opwright_recorder
