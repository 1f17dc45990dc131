// Sessions and workers, and each way in which they can fail.
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "check.h"
#include "faulty/client_session.h"
#include "faulty/ops/standard_ops.h"
#include "fetch.h"
#include "reach/ops/standard_ops.h"

using namespace faulty;
using namespace std::chrono_literals;
namespace rops = reach::ops;

static Output HangOnce(const Scope& scope, const Input& x) {
  return ops::Misbehave(scope, x, "hang_once", ops::Misbehave::Path("pid"));
}

static pid_t WaitForHang() {
  pid_t pid = 0;
  while (!(std::ifstream("pid") >> pid)) std::this_thread::sleep_for(10ms);
  return pid;
}

static bool HasNoChild() { return waitpid(-1, nullptr, WNOHANG) < 0; }

static std::string FetchWith(const WorkerOptions& options) {
  Scope root = Scope::NewRootScope();
  return Fetch(ClientSession(root, Worker(options)), ops::Misbehave(root, 1, ""));
}

// Runs a shell script in place of Python.
static std::string FetchFromScript(const std::string& script) {
  std::ofstream("script") << "#!/bin/sh\n" << script << "\n";
  chmod("script", 0700);
  WorkerOptions options;
  options.python = "./script";
  return FetchWith(options);
}

// A command that prints a frame with this header, and announces that many blobs.
static std::string PrintFrame(const std::string& header, int blobs = 0) {
  char sizes[64];
  const char* zeros = "\\0\\0\\0\\0\\0\\0\\0";
  std::snprintf(sizes, sizeof sizes, "\\%03o%s\\%03o%s", int(header.size()), zeros, blobs, zeros);
  return "printf '" + (sizes + header) + "'\n";
}

static const std::string kMarker = "printf '\\0\\0opw\\0opwright-worker\\n'\n";

const opwright::v1::Library* LibraryInBuilding();
int ShowFiles(char** paths);

CASE(two_projects_share_a_graph_across_files) {
  CHECK(LibraryInBuilding() == &rops::detail::kLibrary);
  Scope root = Scope::NewRootScope();
  ClientSession session(root);
  Tensor table = AsTensor<int>({1, 2, 3, 4}, {2, 2});
  auto sums = rops::RowSum(root, ops::Misbehave(root, ops::Const(root, table), ""));
  table.flat<int>().setZero();
  CHECK_IS("[3, 7]", Fetch(session, sums));

  const rops::Split halves(root, sums, 2);
  CHECK_IS("[7, 3]", Fetch(session, rops::Concat(root, {halves[1], halves[0]})));
  CHECK_IS("[6]", Fetch(session, halves[1], {{sums, {5, 6}}}));
  CHECK_IS("<none>", Fetch(session, rops::Affine(root, 1.f, 2.f).clipped));
  const auto counted = ops::Increment(root, 1);
  CHECK_IS("22", Fetch(session, counted) + Fetch(session, counted));
  CHECK_HAS("UNIMPLEMENTED: Unwritten", Fetch(session, ops::Unwritten(root)));

  const rops::Assert never(root, false);
  CHECK_HAS("the condition is false", session.Run({}, {}, {never}, nullptr));
  const Scope guarded = root.WithControlDependencies({never.operation});
  CHECK_HAS("the condition is false", Fetch(session, rops::RowSum(guarded, {1})));

  const auto attrs =
      rops::Describe::Weights({-0.0, 3, 1e22, NAN}).Name("\"\\\n\x01é").Flags({false});
  std::vector<Tensor> out;
  TF_CHECK_OK(session.Run({rops::Describe(root, "builtins:len", attrs)}, &out));
  CHECK_IS("2 (-0.0, 3.0, 1e+22, nan) () (False,) int32 None ((1, -1), ()) \"\\\n\x01é",
           out[0].scalar<tstring>()());
}

CASE(every_dtype_and_size_comes_back_unchanged) {
  Scope root = Scope::NewRootScope();
  ClientSession session(root);
  std::vector<Tensor> out;
  for (int number = DT_FLOAT; number <= DT_UINT64; ++number) {
    const auto dtype = static_cast<DataType>(number);
    if (!DataTypeSize(dtype)) continue;
    const ops::Placeholder x(root, dtype);
    for (const TensorShape& shape : {TensorShape(), TensorShape({0, 3}), TensorShape({700, 101})}) {
      Tensor sent(dtype, shape);
      for (std::size_t i = 0; i < sent.TotalBytes(); ++i) {
        static_cast<uint8*>(sent.data())[i] = static_cast<uint8>(i % (dtype == DT_BOOL ? 2 : 251));
      }
      TF_CHECK_OK(session.Run({{x, sent}}, {ops::Misbehave(root, x, "")}, &out));
      CHECK(out[0].dtype() == dtype && out[0].shape() == shape);
      CHECK(out[0].tensor_data() == sent.tensor_data());
    }
  }
  const std::vector<tstring> strings = {"", tstring("a\0\xff\0", 4), tstring(100000, 'x'), "z"};
  TF_CHECK_OK(session.Run({ops::Misbehave(root, strings, "")}, &out));
  CHECK(std::equal(strings.begin(), strings.end(), out[0].vec<tstring>().begin()));
}

CASE(mistakes_leave_the_session_working) {
  Scope root = Scope::NewRootScope(), other = Scope::NewRootScope();
  ClientSession session(root);
  const ops::Placeholder x(root.WithOpName("x"), DT_INT32, ops::Placeholder::Shape({-1}));
  const Output y = rops::Split(root, x, 2)[0];
  CHECK_IS("INVALID_ARGUMENT: the placeholder 'x' must be fed a tensor of int32",
           Fetch(session, y));
  CHECK_HAS("the feed for 'x:0': expected int32, got float32", Fetch(session, y, {{x, {1.f}}}));
  CHECK_HAS("expected the shape [?], got []", Fetch(session, y, {{x, 1}}));
  CHECK_HAS("the tensor is not initialized", Fetch(session, y, {{x, Tensor()}}));
  CHECK_HAS("a fetch belongs to another graph", Fetch(session, ops::Const(other, 1)));
  CHECK_HAS("a feed belongs to another graph", Fetch(session, y, {{ops::Const(other, 1), 1}}));
  CHECK_HAS("a fetch is empty", Fetch(session, Output()));
  CHECK_HAS("a fetch is not among", Fetch(session, x.operation.output(1)));
  CHECK_HAS("x belongs to another graph", Fetch(session, rops::RowSum(root, ops::Const(other, 1))));
  CHECK_HAS("UNKNOWN: Misbehave: KeyError: 'größer 😀'\nTraceback",
            Fetch(session, ops::Misbehave(root, 1, "raise")));
  CHECK_IS("1", Fetch(session, ops::Misbehave(root, 1, "print")));
  CHECK_IS("[1]", Fetch(session, y, {{x, {1, 2}}}));
  // test_runtime.py compares this with Python's message.
  std::cout << Fetch(session, y, {{x, {1, 2, 3}}});
  session.Close();
  CHECK_IS("FAILED_PRECONDITION: the session is closed", Fetch(session, y, {{x, {1, 2}}}));
}

CASE(a_kernel_that_ends_the_process_is_named) {
  Scope root = Scope::NewRootScope();
  ClientSession session(root);
  const Output first = rops::RowSum(root, {1, 2});
  auto ending = [&](const char* how) {
    const ops::Misbehave middle(root.WithOpName(how), first, how);
    return Fetch(session, ops::Increment(root, middle));
  };
  CHECK_IS(
      "UNAVAILABLE: the worker exited with status 3 while running Misbehave ('exit'). "
      "Its last output:\nlast words",
      ending("exit"));
  CHECK_HAS("exited with status 4 while running Misbehave", ending("sys_exit"));
  CHECK_HAS("killed by signal 11 while running Misbehave ('segfault')", ending("segfault"));
  CHECK(HasNoChild());
}

CASE(a_killed_worker_is_replaced) {
  Scope root = Scope::NewRootScope();
  ClientSession session(root);
  std::vector<Tensor> box;
  TF_CHECK_OK(session.Run({rops::Pack(root, {5.f, 6.f})}, &box));
  const ops::Placeholder fed(root, DT_VARIANT);
  const rops::Pick picked(root, fed, {1}, DT_FLOAT);
  CHECK_IS("[6]", Fetch(session, picked, {{fed, box[0]}}));

  const Output table = ops::Const(root, {1, 2}), y = HangOnce(root, table);
  CHECK_IS("[1, 2]", Fetch(session, table));
  std::thread killer([] { kill(WaitForHang(), SIGKILL); });
  CHECK_HAS("UNAVAILABLE: the worker was killed by signal 9 while running", Fetch(session, y));
  killer.join();
  CHECK_IS("[1, 2]", Fetch(session, y));
  CHECK_HAS("FAILED_PRECONDITION: the opaque value", Fetch(session, picked, {{fed, box[0]}}));

  // One that dies while idle costs no call.
  const pid_t idle = std::stoi(Fetch(session, ops::Inspect(root).pid));
  kill(idle, SIGKILL);
  siginfo_t ended;
  waitid(P_PID, static_cast<id_t>(idle), &ended, WEXITED | WNOWAIT);
  CHECK_IS("[1, 2]", Fetch(session, y));
}

CASE(a_timeout_replaces_the_process) {
  Scope root = Scope::NewRootScope();
  WorkerOptions options;
  options.timeout = 1500ms;
  options.threads = 3;
  {
    ClientSession session(root, Worker(options));
    const Output y = HangOnce(root, 7);
    CHECK_HAS("DEADLINE_EXCEEDED: the worker timed out after 1500 ms while running Misbehave",
              Fetch(session, y));
    CHECK(HasNoChild());
    CHECK_IS("7", Fetch(session, y));
    CHECK_IS("\"3\"", Fetch(session, ops::Inspect(root).threads));
  }
  CHECK(HasNoChild());
}

CASE(workers_run_in_parallel_and_closing_one_ends_its_call) {
  Scope root = Scope::NewRootScope();
  const Worker worker;
  const ClientSession stuck(root, worker), shared(root);
  const Output y = HangOnce(root, 7);
  std::thread waiter([&] { CHECK_HAS("CANCELLED: the worker was closed", Fetch(stuck, y)); });
  const pid_t pid = WaitForHang();
  std::vector<std::thread> callers;
  for (int i = 0; i < 4; ++i) {
    callers.emplace_back([&, i] {
      for (int j = 0; j < 50; ++j) CHECK_IS(Text(i + j), Fetch(shared, rops::RowSum(root, {i, j})));
    });
  }
  for (std::thread& caller : callers) caller.join();
  worker.Close();
  waiter.join();
  CHECK(kill(pid, 0) < 0);
  CHECK_IS("FAILED_PRECONDITION: the worker is closed", Fetch(stuck, y));
}

CASE(a_forked_host_gets_a_worker_of_its_own) {
  Scope root = Scope::NewRootScope();
  ClientSession session(root);
  const Output pid = ops::Inspect(root).pid;
  const std::string before = Fetch(session, pid);
  const pid_t child = fork();
  if (child == 0) _exit(std::stoi(Fetch(session, pid)) == std::stoi(before));
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK_IS(before, Fetch(session, pid));
}

CASE(closed_sessions_and_dropped_values_free_their_memory) {
  Scope root = Scope::NewRootScope();
  const Output resident = ops::Inspect(root).resident_bytes;
  const Output box = rops::Pack(root, ops::Const(root, 1.f, {1 << 20}));
  const ClientSession watcher(root);
  const int64 before = std::stoll(Fetch(watcher, resident));
  for (int i = 0; i < 40; ++i) CHECK_IS("<opaque>", Fetch(ClientSession(root), box));
  CHECK(std::stoll(Fetch(watcher, resident)) - before < 80 << 20);  // a leak would be 160 MiB
}

CASE(a_long_chain_runs) {
  Scope root = Scope::NewRootScope();
  Output count = ops::Const(root, 0);
  for (int i = 0; i < 5000; ++i) count = ops::Increment(root, count);
  CHECK_IS("5000", Fetch(ClientSession(root), count));
}

CASE(a_failure_to_start_lists_what_was_tried) {
  WorkerOptions options;
  options.python = "./nowhere";
  CHECK_HAS("./nowhere (WorkerOptions::python): No such file", FetchWith(options));
  options.python = "";
  options.environment = {
      {"OPWRIGHT_PYTHON", ""}, {"VIRTUAL_ENV", "gone"}, {"CONDA_PREFIX", ""}, {"PATH", ""}};
  CHECK_HAS(
      "Tried:\n  gone/bin/python (VIRTUAL_ENV): No such file or directory\n"
      "  python3 (PATH): not found on PATH\n  python (PATH): not found on PATH",
      FetchWith(options));
  // Without site-packages, a Python has no opwright.
  CHECK_HAS("No module named 'opwright_runtime'",
            FetchFromScript("exec \"$OPWRIGHT_PYTHON\" -IS \"$@\""));
  CHECK_HAS("does not speak protocol 1",
            FetchFromScript(kMarker + PrintFrame("{\"protocols\":[2]}")));
  CHECK_HAS("opwright 0.1", FetchFromScript(kMarker + PrintFrame("{\"protocols\":[1]}")));
  CHECK(HasNoChild());
}

CASE(python_is_found_on_the_path_after_a_broken_environment) {
  std::ofstream("python") << "#!/bin/sh\nexec '" << std::getenv("OPWRIGHT_PYTHON") << "' \"$@\"\n";
  chmod("python", 0700);
  WorkerOptions options;
  options.environment = {
      {"OPWRIGHT_PYTHON", ""}, {"VIRTUAL_ENV", "gone"}, {"CONDA_PREFIX", ""}, {"PATH", "gone:."}};
  CHECK_IS("1", FetchWith(options));
}

CASE(a_package_that_is_missing_or_older_is_refused) {
  WorkerOptions options;
  options.environment["PYTHONPATH"] = "";
  CHECK_HAS("cannot load the package 'faulty'", FetchWith(options));
  options.environment["PYTHONPATH"] = std::getenv("OLDER_PYTHONPATH");
  CHECK_HAS(
      "these bindings (version 0.1.0): it lacks the op Increment; it lacks the op Inspect; "
      "its Misbehave lacks the attr path:string",
      FetchWith(options));
}

static const std::string kReadRequest = "dd bs=65536 count=1 of=/dev/null 2>/dev/null\n";

// The start of a script that greets, and then answers `configure` and `load`.
static std::string PlayWorker() {
  const std::string answer = kReadRequest + PrintFrame("{}");
  return kMarker + PrintFrame(R"({"protocols":[1],"revision":1})") + answer + answer;
}

CASE(a_reply_that_is_cut_short_or_malformed_is_an_error) {
  const std::string start = PlayWorker() + kReadRequest;
  CHECK_HAS("UNAVAILABLE: the worker exited with status 0 while running Misbehave",
            FetchFromScript(start + PrintFrame("{}", 1)));
  const char* no_blob = R"({"values":[{"dtype":"int32","shape":[],"storage":"blob","blob":0}]})";
  for (const std::string& reply :
       {PrintFrame("{\"values\":["), PrintFrame("{\"values\":[]}"), PrintFrame(no_blob),
        std::string("echo this is not a frame\n")}) {
    CHECK_HAS("INTERNAL: the worker sent a malformed reply",
              FetchFromScript(start + reply + "exec sleep 120"));
  }
  CHECK(HasNoChild());
}

CASE(a_worker_that_stops_reading_does_not_raise_sigpipe) {
  std::ofstream("script") << "#!/bin/sh\n" << PlayWorker() << "head -c 100 >/dev/null\n";
  chmod("script", 0700);
  WorkerOptions options;
  options.python = "./script";
  Scope root = Scope::NewRootScope();
  const Output y = ops::Misbehave(root, ops::Const(root, 0, {1 << 22}), "");
  CHECK_HAS("UNAVAILABLE", Fetch(ClientSession(root, Worker(options)), y));
}

int main(int, char** argv) {
  if (argv[1] == std::string("npy")) return ShowFiles(argv + 2);
  if (argv[1] != std::string("hang")) {
    cases.at(argv[1])();
    return 0;
  }
  Scope root = Scope::NewRootScope();
  const ClientSession session(root);
  Fetch(session, ops::Increment(root, 1));
  // This child keeps the worker's socket open until standard input ends.
  if (fork() == 0) _exit(std::cin.get() != EOF);
  Fetch(session, HangOnce(root, 1));
}
