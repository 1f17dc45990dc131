// A program on floats, written when SegmentReduce always kept its data's dtype.
#include <iostream>
#include <vector>

#include "opwright/client_session.h"
#include "opwright/ops/standard_ops.h"

using namespace opwright;

int main() {
  Scope root = Scope::NewRootScope();
  auto data = ops::Const(root, {1.f, 2.f, 8.f});
  auto attrs = ops::SegmentReduce::NumSegments(3).FillValue(-1.f).SkipNan(true);
  ops::SegmentReduce means(root, data, {0, 0, 2}, "mean", attrs);
  auto total = ops::SegmentReduce(root, means, {0, 0, 0}, "sum");
  auto weights = ops::SegmentSoftmax(root, data, {0, 1, 2}, ops::SegmentSoftmax::NumSegments(3));

  std::vector<Tensor> out;
  OPWRIGHT_CHECK_OK(ClientSession(root).Run({means.output, total, weights}, &out));
  for (const Tensor& t : out) std::cout << t.vec<float>()(0) << "\n";
}
