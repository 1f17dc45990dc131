#include "check.h"
#include "newlib/client_session.h"
#include "newlib/ops/standard_ops.h"

using namespace newlib;

CASE(promoted_dtypes_reach_later_ops) {
  Scope root = Scope::NewRootScope();
  ops::Placeholder narrow(root, DT_FLOAT);
  ops::Betainc mixed(root, narrow, ops::Const<double>(root, 1.0), narrow);
  CHECK(ops::Reshape(root, mixed, -1).y.type() == DT_DOUBLE);
  CHECK(ops::LogSumExp(root, narrow).y.type() == DT_FLOAT);
  CHECK(ops::Sum(root, 1).total.type() == DT_INT64);
  CHECK(ops::Sum(root, 1, ops::Sum::Dtype(DT_HALF)).total.type() == DT_HALF);
  CHECK(ops::Betainc(root, narrow, narrow, "text").y.type() == DT_INVALID);
  CHECK(ops::Abs(root, ops::XLogY(root, narrow, narrow)).y.type() == DT_INVALID);
}

CASE(a_plain_number_gives_way_to_a_tensor) {
  Scope root = Scope::NewRootScope();
  const Tensor x = AsTensor<float>({0.5f}, {1});
  CHECK(ops::Betainc(root, x, 2, ops::Const(root, 0.5)).y.type() == DT_FLOAT);
  CHECK(eager::Betainc(x, 2, 0.5).dtype() == DT_FLOAT);
  CHECK(eager::Betainc(x, Tensor(2.0), 0.5).dtype() == DT_DOUBLE);
  CHECK(eager::Betainc(1.f, 2.f, 0.5f).dtype() == DT_FLOAT);
}

CASE(an_eager_call_gives_every_kind_of_output) {
  const std::vector<Tensor> indices = eager::Nonzero({{0, 5}, {7, 0}});
  CHECK_IS("[1, 0]", indices.at(1));
  const auto [u, s, vh] = eager::Svd({{2.0, 0.0}}, ops::Svd::ComputeUv(false));
  CHECK_IS("[2]", s);
  CHECK(!u.IsInitialized() && !vh.IsInitialized());
}

CASE(rules_count_lists) {
  Scope root = Scope::NewRootScope();
  ops::Placeholder x(root, DT_FLOAT, ops::Placeholder::Shape({-1, 2, 2}));
  CHECK_IS("3", ops::Nonzero(root, ops::Abs(root, x)).indices.size());
  CHECK(ops::Rows(root, ops::Rows::X({1, 2, 3})).rows.at(2).type() == DT_DOUBLE);
  CHECK(ops::Rows(root, ops::Rows::Mode("none")).rows.empty());
  CHECK(root.ok());
  ops::Nonzero(root, ops::Placeholder(root, DT_FLOAT));
  CHECK_HAS("Nonzero: the list indices has rank(x) items, which is not", root.status().message());
}

CASE(only_an_eager_call_gives_a_list_that_the_data_counts) {
  CHECK_IS("4", std::get<0>(eager::Halvings(9)).size());
  CHECK(std::get<1>(eager::Rows(ops::Rows::Mode("none"))).empty());
  Scope root = Scope::NewRootScope();
  ops::Halvings(root, 9);
  CHECK_HAS("use the op's function in `eager`", root.status().message());
}

CASE(only_questions_need_the_graphs_worker) {
  WorkerOptions options;
  options.python = "/no/such/python";
  Worker worker(options);
  Scope root = Scope::NewRootScope(worker);
  ops::Abs twice(root, ops::Abs(root, 1.0));
  CHECK(root.ok() && twice.y.type() == DT_INVALID);
  ops::Nonzero(root, {1, 2});
  CHECK_HAS("/no/such/python", root.status().message());
}

CASE(attrs_arrive_as_they_were_given) {
  Scope root = Scope::NewRootScope();
  ops::Echo echo(root, std::vector<std::vector<int>>{{1}, {}}, std::string("s"),
                 ops::Echo::C({0, "a"}).B(std::nullopt).D(std::vector<int>{1}));
  std::vector<Tensor> outputs;
  OPWRIGHT_CHECK_OK(ClientSession(root).Run({echo}, &outputs));
  CHECK_IS("((1,), ()) 's' None (0, 'a') (1.0,) [7]", outputs[0].scalar<std::string>()());
}

int main() {
  for (const auto& [name, run] : cases) run();
}
