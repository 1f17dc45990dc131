// Tensors and graphs, which need no worker.
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "check.h"
#include "reach/ops/standard_ops.h"

using namespace opwright;
namespace rops = reach::ops;

static std::string Literal(const Input& input) {
  return input.status().ok() ? input.tensor().DebugString(-1) : input.status().message();
}

static void WriteFile(const std::filesystem::path& path, const char* text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path) << text;
}

CASE(a_container_limits_cores_and_memory) {
  WriteFile("v2/proc/self/cgroup", "0::/pod/service\n");
  WriteFile("v2/sys/fs/cgroup/pod/service/cpu.max", "max 100000\n");
  WriteFile("v2/sys/fs/cgroup/pod/service/memory.max", "max\n");
  CHECK(internal::UsableCores("v2") == internal::UsableCores("none"));
  CHECK(internal::UsableMemory("v2") == internal::UsableMemory("none"));
  WriteFile("v2/sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
  WriteFile("v2/sys/fs/cgroup/pod/memory.max", "4096\n");
  CHECK(internal::UsableCores("v2") == 1 && internal::UsableMemory("v2") == 4096);

  // A container sees its own group at the top of the tree, whatever the group is called.
  WriteFile("v1/proc/self/cgroup", "4:cpu,cpuacct:/docker/abc\n3:memory:/docker/abc\n");
  WriteFile("v1/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
  WriteFile("v1/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  WriteFile("v1/sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n");
  CHECK(internal::UsableCores("v1") == 1 && internal::UsableMemory("v1") == 8192);
}

CASE(literals_have_the_dtype_and_shape_of_their_braces) {
  CHECK_IS("Tensor<type: int32 shape: [] values: 4>", Literal(4));
  CHECK_IS("Tensor<type: int64 shape: [1] values: [4]>", Literal({4LL}));
  CHECK_IS("Tensor<type: float64 shape: [1,1] values: [[0.1]]>", Literal({{0.1}}));
  CHECK_IS("Tensor<type: float32 shape: [2,1] values: [[1], [2]]>", Literal({{1.f}, {2.f}}));
  CHECK_IS("Tensor<type: bool shape: [1,1,1] values: [[[true]]]>", Literal({{{true}}}));
  CHECK_IS("Tensor<type: string shape: [] values: \"a\">", Literal("a"));
  CHECK_IS("Tensor<type: string shape: [1,2] values: [[\"a\", \"bc\"]]>", Literal({{"a", "bc"}}));
  CHECK_IS("Tensor<type: float32 shape: [0] values: []>", Literal({}));
  CHECK_IS("Tensor<type: complex64 shape: [] values: 1-2j>", Literal(complex64(1, -2)));
  CHECK_IS("Tensor<type: uint8 shape: [2] values: [7, 7]>", Literal(std::vector<uint8>(2, 7)));
  CHECK_IS("Tensor<type: int32 shape: [1,1] values: [[0]]>", Literal({{0}}));
  CHECK_IS("Tensor<type: string shape: [2] values: [\"a\", \"b\"]>", Literal({"a", "b"}));
  CHECK_IS("a literal has rows of the shapes [2] and [1]", Literal({{1, 2}, {3}}));
  CHECK_IS("a literal mixes int32 and float64", Literal({1, 2.5}));
  CHECK_IS("the tensor is not initialized", Literal(Tensor()));
}

CASE(slices_share_rows_and_views_merge_axes) {
  Tensor t = AsTensor<int32>({1, 2, 3, 4, 5, 6}, {3, 1, 2});
  t.SubSlice(2).matrix<int32>()(0, 1) = 9;
  CHECK_IS("[[[3, 4]], [[5, 9]]]", t.Slice(1, 3));
  CHECK(t.Slice(1, 2).SharesBufferWith(t) && t.Slice(3, 3).NumElements() == 0);
  CHECK_IS("\"b\"", AsTensor<string>({"a", "b"}, {2}).SubSlice(1));
  CHECK_IS("[0]", Tensor(DT_FLOAT).Slice(0, 0).shape());
  CHECK_THROWS("has no rows 3 to 4", t.SubSlice(3));
  CHECK_IS("1 2\n3 4\n5 9", t.flat_inner_dims<int32>());
  CHECK(t.flat_outer_dims<int32, 4>().dimensions() == std::array<int64, 4>{3, 1, 2, 1});
  CHECK(t.flat_inner_dims<int32, 4>().dimensions() == std::array<int64, 4>{1, 3, 1, 2});

  TensorShape shape({2, 3});
  shape.InsertDim(0, 7);
  shape.AppendShape(TensorShape({4}));
  shape.RemoveDim(1);
  CHECK_IS("[7,3,4]", shape);
  CHECK_THROWS("has no axis 3", shape.set_dim(3, 1));
  CHECK(TensorShapeUtils::IsScalar(TensorShape({})));
}

CASE(exit_on_error_aborts_at_a_mistake) {
  const Scope root = Scope::NewRootScope(), strict = root.ExitOnError().NewSubScope("strict");
  CHECK(ops::Const(strict, {1, 2}).node() && !ops::Const(root, {1, 2.5}).node());
  const pid_t child = fork();
  if (child == 0) _exit(ops::Const(strict, {1, 2.5}).index());
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

CASE(errors_spell_their_arguments) {
  CHECK_IS("INTERNAL: row 7 of [2]", errors::Internal("row ", 7, " of ", TensorShape({2})));
  CHECK(errors::IsCancelled(errors::Cancelled()) && !errors::IsUnknown(Status::OK()));
}

CASE(views_read_and_write_elements) {
  Tensor t(DT_INT64, {2, 3});
  const Tensor shared = t, copy = tensor::DeepCopy(t);
  t.matrix<int64>().setValues({{1, 2, 3}, {4}});
  t.flat<long long>()(5) = 6;
  CHECK_IS("1 2 3\n4 0 6", shared.matrix<int64>());
  CHECK_IS("[[0, 0, 0], [0, 0, 0]]", copy);
  CHECK_IS("[[1, 2, ...], ...]", t.SummarizeValue(2));
  CHECK(t.shaped<int64, 3>({3, 1, 2})(1, 0, 1) == 4);
  CHECK(Tensor(2.5).scalar<double>()() == 2.5);
}

CASE(misuse_of_a_tensor_throws) {
  Tensor t(DT_FLOAT, {2, 3});
  CHECK_THROWS("dtype float32 and shape [2,3] as one of int32", t.flat<int>());
  CHECK_THROWS("as one of rank 1", t.vec<float>());
  CHECK_THROWS("as one of shape []", t.scalar<float>());
  CHECK_THROWS("index 3 is outside axis 1, of size 3", t.matrix<float>()(0, 3));
  CHECK_THROWS("negative size", TensorShape({2, -1}));
  CHECK_THROWS("too many elements", TensorShape({1LL << 32, 1LL << 32}));
  CHECK_THROWS("no memory", Tensor(DT_DOUBLE, {1LL << 62}));
  CHECK_THROWS("1 values cannot have the shape [2]", AsTensor<int>({1}, {2}));
  const Tensor taken = std::move(t);
  CHECK(!t.IsInitialized());
  CHECK_THROWS("dtype invalid", t.flat<float>());
}

template <typename Half>
static void CheckRounding(float largest) {
  Tensor t(DataTypeToEnum<Half>::value, {});
  auto decode = [&](int bits) -> double {
    *static_cast<uint16*>(t.data()) = static_cast<uint16>(bits);
    Half value;
    std::memcpy(static_cast<void*>(&value), t.data(), 2);
    return value;
  };
  int bits = 0;
  for (; !std::isinf(decode(bits + 1)); ++bits) {
    const double low = decode(bits), high = decode(bits + 1), middle = (low + high) / 2;
    CHECK(low < high && Half(low) == low && Half(-high) == -high);
    CHECK(Half(middle) == (bits % 2 ? high : low) && Half(std::nextafter(middle, 0)) == low);
  }
  CHECK(decode(bits) == largest && std::isinf(+Half(largest * 1.004)) && std::isnan(+Half(NAN)));
}

CASE(halves_round_to_the_nearest_even_value) {
  CheckRounding<half>(65504.f);
  CheckRounding<bfloat16>(0x1.FEp127f);
}

template <typename T>
static Status Converting(const Input::Initializer& value) {
  Scope root = Scope::NewRootScope();
  ops::Const<T>(root, value);
  return root.status();
}

CASE(constants_convert_only_what_fits) {
  CHECK_IS("OK", Converting<int8>({-128, 127}));
  CHECK_IS("OK", Converting<uint64>({0.0, 1e19}));
  CHECK_IS("OK", Converting<tstring>({}));
  CHECK_IS("INVALID_ARGUMENT: Const: element 1 of [1, 128] does not fit int8",
           Converting<int8>({1, 128}));
  CHECK_HAS("does not fit", Converting<uint64>(-1));
  CHECK_HAS("does not fit", Converting<int64>(UINT64_MAX));
  CHECK_HAS("does not fit", Converting<int64>(0x1p63));
  CHECK_HAS("does not fit", Converting<int8>(0.5));
  CHECK_HAS("does not fit", Converting<int8>(NAN));
  CHECK_HAS("does not fit", Converting<tstring>(1));
}

CASE(names_are_unique) {
  Scope root = Scope::NewRootScope();
  auto name = [](const Scope& scope) { return rops::RowSum(scope, {1}).node()->name(); };
  CHECK_IS("RowSum_1", name(root.WithOpName("RowSum_", 1)));
  CHECK_IS("RowSum", name(root));
  CHECK_IS("RowSum_2", name(root));
  CHECK_IS("layer/RowSum", name(root.WithOpName("ignored").NewSubScope("layer")));
  CHECK_IS("layer_1/inner/x", name(root.NewSubScope("layer").NewSubScope("inner").WithOpName("x")));
}

CASE(outputs_know_their_dtypes) {
  Scope root = Scope::NewRootScope();
  CHECK(rops::RowSum(root, {1.f}).y.type() == DT_FLOAT);
  CHECK(rops::Fill(root, {1LL}).filled.type() == DT_FLOAT);
  CHECK(rops::Fill(root, {1LL}, rops::Fill::Dtype(DT_INT8)).filled.type() == DT_INT8);
  CHECK(rops::Narrow(root, 1).y.type() == DT_INVALID);
  CHECK(rops::Pack(root, {1.f}).box.type() == DT_VARIANT);
  const rops::IdentityN mixed(root, {1, "a"});
  CHECK(mixed.ys.size() == 2 && mixed[0].type() == DT_INT32 && mixed[1].type() == DT_STRING);
  const rops::Split split(root, {true, false}, 2);
  CHECK(split[1].type() == DT_BOOL && split[1].name() == "Split:1" && !split[2].node());
  const rops::Concat joined(root, split.parts);
  CHECK(joined.operation.num_inputs() == 2 && joined.operation.input(1) == split[1]);
}

CASE(the_scope_keeps_the_first_mistake) {
  Scope root = Scope::NewRootScope(), other = Scope::NewRootScope();
  const rops::Concat joined(root.NewSubScope("sub"), {{1}, ops::Const(other, {2})});
  const rops::RowSum later(root, joined);
  CHECK(!joined.node() && !later.node() && other.ok());
  CHECK_IS("INVALID_ARGUMENT: Concat: parts[1] belongs to another graph", root.status());

  CHECK(rops::Split(other, {1}, 1LL << 40).parts.empty());
  CHECK_HAS("Split: count is 1099511627776, but a list has from 0 to", other.status());
}

CASE(attrs_own_their_values_and_setters_copy) {
  const auto defaults = rops::Describe::Attrs();
  const auto attrs =
      defaults.Name(std::string(50, 'x')).Sizes(std::vector<int>{3}).Words({"a", "b"});
  CHECK(defaults.name_.empty() && defaults.sizes_.size() == 2);
  CHECK(attrs.name_ == std::string(50, 'x') && attrs.sizes_[0] == 3 && attrs.words_[1] == "b");
}

// The other file checks that it is the same object there.
const v1::Library* LibraryInBuilding() { return &rops::detail::kLibrary; }
