// Averages the embeddings of each sentence's words.
#include <iostream>
#include <vector>

#include "opwright/client_session.h"
#include "opwright/ops/standard_ops.h"

using namespace opwright;

int main() {
  Scope root = Scope::NewRootScope();
  auto table = ops::Const(root, {{1.f, 2.f}, {3.f, 4.f}, {5.f, 6.f}});
  ops::Placeholder words(root, DT_INT32), sentences(root, DT_INT32);
  ops::SparseSegmentMean means(root, table, words, sentences);

  ClientSession session(root);
  std::vector<Tensor> outputs;
  Status status = session.Run({{words, {0, 1, 2}}, {sentences, {0, 0, 1}}}, {means}, &outputs);
  if (!status.ok()) {
    std::cerr << status << "\n";
    return 1;
  }
  std::cout << outputs[0] << "\n";  // [[2, 3], [5, 6]]
}
