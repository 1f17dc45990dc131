// What the CUDA sources need in order to run on the host. The lanes of a warp are fibers, which
// take turns from one shuffle to the next. It also checks each launch against its kernel.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define __device__
#define __global__

namespace device {

struct Index {
  unsigned x;
};
static Index threadIdx, blockIdx, blockDim;

struct Half {
  _Float16 value;
  Half() = default;
  explicit Half(float wide) : value(wide) {}
  explicit operator float() const { return value; }
};

inline float exp(float x) { return __builtin_expf(x); }
inline double exp(double x) { return __builtin_exp(x); }
inline double sqrt(double x) { return __builtin_sqrt(x); }
inline bool isinf(double x) { return __builtin_isinf(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }

namespace host {

constexpr int kLanes = 32;

static ucontext_t scheduler, fibers[kLanes];
static char stacks[kLanes][1 << 15];
static unsigned offered[2][kLanes];  // by the parity of the shuffle, as lanes are one apart at most
static int shuffles[kLanes], lane;
static bool finished[kLanes];
static void (*body)();

inline void require(bool condition, const char* problem) {
  if (condition) return;
  fprintf(stderr, "host_warp.h: %s\n", problem);
  abort();
}

inline void start_lane() {
  body();
  finished[lane] = true;
}

inline void run_as_fibers(unsigned first_thread) {
  for (lane = 0; lane < kLanes; ++lane) {
    getcontext(&fibers[lane]);
    fibers[lane].uc_stack = {stacks[lane], 0, sizeof stacks[lane]};
    fibers[lane].uc_link = &scheduler;
    makecontext(&fibers[lane], start_lane, 0);
    shuffles[lane] = finished[lane] = 0;
  }
  while (!finished[0]) {
    for (lane = 0; lane < kLanes; ++lane) {
      threadIdx.x = first_thread + lane;
      swapcontext(&scheduler, &fibers[lane]);
      require(finished[lane] == finished[0], "some lanes of a warp miss a shuffle");
    }
  }
}

// Warps run last to first, since a GPU promises no order and the usual one would hide a race.
inline void run_grid(unsigned blocks, unsigned threads) {
  require(threads % kLanes == 0, "a block has part of a warp");
  blockDim.x = threads;
  for (blockIdx.x = blocks; blockIdx.x-- > 0;) {
    for (unsigned end = threads; end > 0; end -= kLanes) run_as_fibers(end - kLanes);
  }
}

// The parameters, packed as CuPy packs them.
static char** parameters;
static long* sizes;

template <class T>
T parameter(int place) {
  require(sizes[place] == sizeof(T), "an argument does not have its parameter's size");
  T value;
  memcpy(&value, parameters[place], sizeof(T));
  return value;
}

template <auto kKernel, class... Parameters>
void launch(void (*)(Parameters...), int count, unsigned blocks, unsigned threads) {
  require(count == sizeof...(Parameters), "the wrong number of arguments");
  body = [] {
    struct Call {  // Braces evaluate their items in order.
      Call(Parameters... values) { kKernel(values...); }
    };
    int place = 0;
    Call{parameter<Parameters>(place++)...};
  };
  run_grid(blocks, threads);
}

}  // namespace host

inline unsigned __shfl_xor_sync(unsigned members, unsigned value, int mask) {
  using namespace host;
  require(members == 0xffffffffu && 0 < mask && mask < kLanes, "a shuffle is not within a warp");
  unsigned* words = offered[shuffles[lane]++ % 2];
  words[lane] = value;
  swapcontext(&fibers[lane], &scheduler);
  return words[lane ^ mask];
}

}  // namespace device

#define EXPORT(kernel)                                                                        \
  extern "C" __attribute__((visibility("default"))) void launch_##kernel(                     \
      char** parameters, long* sizes, int count, unsigned blocks, unsigned threads) {         \
    device::host::parameters = parameters;                                                    \
    device::host::sizes = sizes;                                                              \
    device::host::launch<device::kernel>(device::kernel, count, blocks, threads);             \
  }
