// Deadlines, the pool and shared tables. Kernels wait for files, so that no case races a clock.
#include <glob.h>

#include <fstream>
#include <future>
#include <numeric>
#include <thread>

#include "check.h"
#include "faulty/client_session.h"
#include "faulty/ops/standard_ops.h"
#include "fetch.h"

using namespace faulty;
using namespace std::chrono_literals;

static Output Do(const Scope& scope, const char* how, const std::string& path, const Input& x = 7) {
  return ops::Misbehave(scope, x, how, ops::Misbehave::Path(path));
}

// The processes that have come to a gate, once there are at least this many.
static std::vector<pid_t> Arrived(const std::string& gate, std::size_t least) {
  for (;; std::this_thread::sleep_for(10ms)) {
    std::vector<pid_t> pids;
    glob_t found = {};
    glob((gate + ".*").c_str(), 0, nullptr, &found);
    for (std::size_t i = 0; i < found.gl_pathc; ++i) {
      pids.push_back(std::atoi(found.gl_pathv[i] + gate.size() + 1));
    }
    globfree(&found);
    if (pids.size() >= least) return pids;
  }
}

static void Open(const char* gate) { std::ofstream{gate}; }

static std::future<std::string> Later(const ClientSession& session, const Output& output) {
  return std::async(std::launch::async, [&session, output] { return Fetch(session, output); });
}

static Worker Pool(int processes, std::size_t queue_capacity = 100) {
  WorkerOptions options;
  options.processes = processes;
  options.queue_capacity = queue_capacity;
  return Worker(options);
}

static long PrivateMegabytes(const std::string& pid) {
  std::ifstream status("/proc/" + pid + "/status");
  std::string word;
  while (status >> word && word != "RssAnon:") {
  }
  status >> word;
  return std::stol(word) >> 10;
}

CASE(a_worker_counts_its_runs_and_tells_of_restarts_and_copies) {
  std::vector<WorkerEvent> events;
  WorkerOptions options;
  options.on_event = [&](const WorkerEvent& event) { events.push_back(event); };
  const Worker worker(options);
  Scope root = Scope::NewRootScope();
  const ClientSession session(root, worker);
  auto first = Later(session, Do(root, "wait", "gate"));
  const pid_t pid = Arrived("gate", 1)[0];
  auto second = Later(session, Do(root, "refuse", ""));
  while (worker.Stats().queued == 0) std::this_thread::sleep_for(5ms);
  CHECK(worker.Stats().busy == 1 && worker.Stats().ready == 0);
  ::kill(pid, SIGKILL);
  CHECK_HAS("UNAVAILABLE", first.get());
  CHECK_HAS("Misbehave: ", second.get());
  CHECK(events.size() == 1 && events[0].kind == WorkerEvent::kRestart);
  CHECK_HAS("killed by signal 9 while running Misbehave", events[0].message);

  const rlimit no_room = {1024, RLIM_INFINITY};
  CHECK(::setrlimit(RLIMIT_FSIZE, &no_room) == 0);
  eager::Increment(Tensor(DT_INT32, {1 << 18}), worker);
  CHECK(events.size() == 2 && events[1].kind == WorkerEvent::kCopy);
  CHECK_HAS("1048576 bytes to a worker process: there is no shared memory", events[1].message);
  const WorkerStats stats = worker.Stats();
  CHECK(stats.queued == 0 && stats.busy == 0 && stats.ready == 1);
  CHECK(stats.runs == 3 && stats.failures == 2 && stats.restarts == 1 && stats.copies == 1);
}

CASE(an_eager_call_throws_its_status) {
  CHECK_IS("[2, 3]", eager::Increment({1, 2}));
  CHECK_THROWS("INVALID_ARGUMENT: Misbehave: ", eager::Misbehave(7, "refuse"));
  CHECK_THROWS("rows of the shapes", eager::Increment({{1, 2}, {3}}));
}

CASE(saving_leaves_a_mapped_tensor_as_it_was) {
  Tensor old, mapped;
  TF_CHECK_OK(tensor::SaveNpy("table.npy", AsTensor<int>({1, 2}, {2, 1})));
  TF_CHECK_OK(tensor::MapNpy("table.npy", &old));
  TF_CHECK_OK(tensor::SaveNpy("table.npy", Tensor(true)));
  TF_CHECK_OK(tensor::MapNpy("table.npy", &mapped));
  CHECK_IS("true", mapped);
  CHECK_IS("[[2], [3]]", eager::Increment(old));
  CHECK_HAS("cannot hold string", tensor::SaveNpy("table.npy", Tensor("text")));
  CHECK_HAS("No such file", tensor::SaveNpy("missing/table.npy", old));
}

CASE(a_large_tensor_prints_its_corners) {
  Tensor large(DT_INT32, {2, 1000});
  std::iota(large.flat<int>().data(), large.flat<int>().data() + 2000, 0);
  CHECK_IS(
      "[[0, 1, 2, ..., 997, 998, 999], [1000, 1001, 1002, ..., 1997, 1998, 1999]] "
      "(int32 of shape [2,1000])",
      large);
  CHECK(Text(Tensor(DT_INT8, std::vector<std::int64_t>(20, 2))).size() < 10000);
}

CASE(importing_has_its_own_limit) {
  std::ofstream("slow.py") << "import time; time.sleep(1.5)";
  std::ofstream("endless.py") << "import time; time.sleep(120)";
  Scope root = Scope::NewRootScope();
  WorkerOptions options;
  options.timeout = 1s;
  CHECK_IS("7", Fetch(ClientSession(root, Worker(options)), Do(root, "import", "slow")));
  options.setup_timeout = 3s;
  CHECK_HAS("timed out after 3000 ms of getting ready",
            Fetch(ClientSession(root, Worker(options)), Do(root, "import", "endless")));
}

CASE(a_missed_deadline_fails_only_its_caller) {
  Scope root = Scope::NewRootScope();
  const ClientSession session(root, Pool(1, 1));
  std::vector<Tensor> bag;
  TF_CHECK_OK(session.Run({ops::Wrap(root, 5)}, &bag));
  RunOptions hurry;
  hurry.set_timeout_in_ms(500);
  const ops::Placeholder x(root, DT_INT32);
  {
    const std::vector<int> mine(1 << 19, 1);
    CHECK_IS(
        "DEADLINE_EXCEEDED: the deadline of 500 ms passed while the run was in progress",
        Fetch(session, Do(root, "wait", "slow", x), {{x, tensor::Borrow(mine, {1 << 19})}}, hurry));
  }
  Arrived("slow", 1);
  // Each of these leaves the queue's one place, and never runs.
  for (auto limit : {100ms, 100ms, 0ms, -1ms}) {
    CHECK_HAS("waiting for a process", Fetch(session, Do(root, "wait", "late"), {}, {limit}));
  }
  auto one = Later(session, Do(root, "", "")), other = Later(session, Do(root, "", ""));
  while (one.wait_for(5ms) != std::future_status::ready &&
         other.wait_for(5ms) != std::future_status::ready) {
  }
  std::this_thread::sleep_for(1800ms);  // a process that holds a result is not stopped
  Open("slow");
  const std::set<std::string> outcomes = {one.get(), other.get()};
  CHECK_IS("7", *outcomes.begin());
  CHECK_HAS("RESOURCE_EXHAUSTED: the worker's queue is full", *outcomes.rbegin());
  CHECK_IS("5", Fetch(session, ops::Unwrap(root, bag[0])));
  CHECK(Arrived("late", 0).empty());

  root = Scope::NewRootScope();
  const ClientSession plain(root);
  CHECK_IS("7", Fetch(plain, Do(root, "", "")));
  CHECK_HAS("in progress", Fetch(plain, Do(root, "wait", "never"), {}, hurry));
  CHECK_IS("7", Fetch(plain, Do(root, "", "")));  // a run that nobody waits for gives way
}

CASE(a_pool_outlives_slow_and_killed_processes) {
  Scope root = Scope::NewRootScope();
  const ClientSession session(root, Pool(2));
  Open("warm");
  TF_CHECK_OK(session.WarmUp({}, {Do(root, "wait", "warm")}));
  CHECK(Arrived("warm", 0).size() == 2);
  CHECK_HAS("x will not do", session.WarmUp({}, {Do(root, "refuse", "")}));

  auto doomed = Later(session, Do(root, "wait", "doomed"));
  const pid_t victim = Arrived("doomed", 1)[0];
  CHECK_IS("7", Fetch(session, Do(root, "", "")));
  auto spared = Later(session, Do(root, "wait", "spared"));
  const pid_t survivor = Arrived("spared", 1)[0];
  auto queued = Later(session, Do(root, "", ""));
  kill(victim, SIGKILL);
  CHECK_HAS("killed by signal 9", doomed.get());
  CHECK_IS("7", queued.get());
  CHECK(Arrived("warm", 0).size() == 3);
  Open("spared");
  CHECK_IS("7", spared.get());

  // One that dies while idle is replaced and warmed up with no run.
  kill(survivor, SIGKILL);
  Arrived("warm", 4);

  // Opaque values are all in one process, whichever is free.
  std::vector<Tensor> bag;
  TF_CHECK_OK(session.Run({ops::Wrap(root, 5)}, &bag));
  const Output unwrapped = ops::Unwrap(root, bag[0]);
  auto first = Later(session, unwrapped), second = Later(session, unwrapped);
  CHECK_IS("55", first.get() + second.get());
  CHECK_HAS("at least 1 process", Fetch(ClientSession(root, Pool(0)), unwrapped));
}

CASE(a_table_is_in_no_process_s_own_memory) {
  Scope root = Scope::NewRootScope();
  std::vector<int> mine(32 << 20);
  mine[1] = 5;
  const Tensor borrowed = tensor::Borrow(mine, {32 << 20});
  CHECK(borrowed.data() == mine.data());
  CHECK_THROWS("cannot have the shape [3]", tensor::Borrow(mine, {3}));
  const Output table = ops::Const(root, borrowed);
  mine = std::vector<int>();
  const Worker worker = Pool(2);
  std::vector<Tensor> out;
  for (int i = 0; i < 3; ++i) {
    TF_CHECK_OK(ClientSession(root, worker).WarmUp({}, {ops::Wrap(root, table)}));
  }
  const ClientSession session(root, worker);
  TF_CHECK_OK(session.Run({ops::Wrap(root, table), ops::Inspect(root).pid}, &out));
  CHECK(PrivateMegabytes(Text(out[1])) < 100);
  CHECK_HAS("[0, 5, 0,", Fetch(session, ops::Unwrap(root, out[0])));
}

CASE(large_tensors_arrive_with_or_without_shared_memory) {
  for (rlim_t limit : {RLIM_INFINITY, rlim_t{1 << 16}}) {
    const rlimit sizes = {limit, limit};
    setrlimit(RLIMIT_FSIZE, &sizes);
    Scope root = Scope::NewRootScope();
    const ClientSession session(root, Worker());
    const ops::Placeholder x(root, DT_INT32), y(root, DT_INT32);
    const Input::Initializer ones(1, {300001}), twos(2, {400000});
    std::vector<Tensor> bag, out;
    TF_CHECK_OK(session.Run({{x, ones}}, {ops::Wrap(root, x)}, &bag));
    // These must not write over the feed that the bag still reads.
    const OutputList all = {Do(root, "", "", x), Do(root, "", "", y), ops::Unwrap(root, bag[0]),
                            Do(root, "", "", twos)};
    TF_CHECK_OK(session.Run({{x, twos}, {y, ones}}, all, &out));
    for (std::size_t i = 0; i < out.size(); ++i) {
      CHECK(out[i].tensor_data() == (i % 3 ? ones : twos).tensor.tensor_data());
    }
  }
}

CASE(a_mapped_file_is_what_the_program_sees) {
  const int values[] = {9, 1, 2, 3};
  std::ofstream("table").write(reinterpret_cast<const char*>(values), sizeof values);
  Tensor mapped;
  CHECK_HAS("takes 16", tensor::MapFile("table", DT_INT32, {4}, 4, &mapped));
  CHECK_HAS("multiple of 4", tensor::MapFile("table", DT_INT32, {1}, 1, &mapped));
  CHECK_HAS("missing: No such file", tensor::MapNpy("missing", &mapped));
  TF_CHECK_OK(tensor::MapFile("table", DT_INT32, {3}, 4, &mapped));
  std::ofstream("next") << std::string(sizeof values, '\0');
  std::rename("next", "table");

  Scope root = Scope::NewRootScope();
  const ClientSession session(root);
  const ops::Placeholder x(root, DT_INT32);
  const Output constant = Do(root, "", "", mapped), fed = Do(root, "", "", x);
  CHECK_IS("[2, 3]", Fetch(session, fed, {{x, mapped.Slice(1, 3)}}));
  mapped.vec<int>()(0) = 8;
  CHECK_IS("[8, 2, 3]", Fetch(session, fed, {{x, mapped}}));
  CHECK_IS("[1, 2, 3]", Fetch(session, constant));
}

CASE(a_result_past_the_limit_is_refused) {
  Scope root = Scope::NewRootScope();
  WorkerOptions options;
  options.max_result_bytes = 8;
  const ClientSession session(root, Worker(options));
  CHECK_IS("OUT_OF_RANGE: a result of 12 bytes is too large to fetch: max_result_bytes is 8",
           Fetch(session, Do(root, "", "", {1, 2, 3})));
  CHECK_IS("[1, 2]", Fetch(session, Do(root, "", "", {1, 2})));
}

CASE(only_the_cpu_is_a_device) {
  Scope root = Scope::NewRootScope();
  for (const char* cpu :
       {"", "/cpu:0", "CPU", "/device:CPU:*", "/job:localhost/replica:0/task:0/device:CPU:0"}) {
    ops::Increment(root.WithDevice("/gpu:0").WithDevice(cpu), 1);
  }
  CHECK(root.ok());
  for (const std::string other : {"/device:GPU:0", "/job:ps/cpu:0", "/cpu:1", "cpus"}) {
    root = Scope::NewRootScope();
    ops::Increment(root.WithDevice(other).NewSubScope("inner"), 1);
    CHECK_HAS("Increment: there is no device '" + other + "'", root.status());
  }
}

// Sixteen callers. Every result must be its caller's own, and the errors are counted by code.
static std::map<error::Code, int> Load(const Worker& worker, const RunOptions& even, int kills) {
  Scope root = Scope::NewRootScope();
  const ClientSession session(root, worker);
  const ops::Placeholder x(root, DT_INT32);
  const OutputList fetches = {ops::Increment(root, Do(root, "sleep", "0.002", x)),
                              ops::Inspect(root).pid};
  TF_CHECK_OK(session.WarmUp({{x, 0}}, fetches));
  std::mutex mutex;
  std::map<error::Code, int> outcomes;
  std::vector<std::thread> callers;
  for (int caller = 0; caller < 16; ++caller) {
    callers.emplace_back([&, caller] {
      for (int i = 0, number = 100 * caller; i < 100; ++i, ++number) {
        std::vector<Tensor> out;
        const Status status =
            session.Run(i % 2 ? RunOptions() : even, {{x, number}}, fetches, {}, &out);
        CHECK(!status.ok() || out[0].scalar<int>()() == number + 1);
        CHECK(status.ok() || !even.deadline || i % 2 == 0);
        if (status.ok() && caller == 0 && i % 25 == 10 && i / 25 < kills) {
          kill(static_cast<pid_t>(out[1].scalar<int64>()()), SIGKILL);
        }
        std::lock_guard<std::mutex> lock(mutex);
        ++outcomes[status.code()];
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  TF_CHECK_OK(session.Run({{x, 0}}, fetches, nullptr));
  return outcomes;
}

CASE(deadlines_a_full_queue_and_kills_under_load) {
  const Worker roomy = Pool(2, 14);
  auto outcomes = Load(roomy, {}, 4);
  CHECK(outcomes[error::UNAVAILABLE] <= 4);
  CHECK(outcomes[error::OK] + outcomes[error::UNAVAILABLE] == 1600);
  outcomes = Load(Pool(2), {8ms}, 0);
  CHECK(outcomes.size() == 2 && outcomes[error::DEADLINE_EXCEEDED] > 0);
  outcomes = Load(Pool(2, 4), {}, 0);
  CHECK(outcomes.size() == 2 && outcomes[error::RESOURCE_EXHAUSTED] > 0);
}

int ShowFiles(char** paths) {
  Scope root = Scope::NewRootScope();
  for (Tensor mapped; *paths; ++paths) {
    if (const Status status = tensor::MapNpy(*paths, &mapped); !status.ok()) {
      std::cout << status << "\n";
      continue;
    }
    std::vector<Tensor> out;
    TF_CHECK_OK(tensor::SaveNpy(*paths + std::string(".saved"), mapped));
    TF_CHECK_OK(ClientSession(root).Run({Do(root, "", "", mapped)}, &out));
    CHECK(out[0].tensor_data() == mapped.tensor_data());
    std::cout << DataTypeString(out[0].dtype()) << out[0].shape();
    for (unsigned char byte : out[0].tensor_data()) std::printf("%02x", byte);
    std::cout << "\n";
  }
  return 0;
}
