// Tests all the value rules of a vector or a matrix of integers in one pass over it.
//
// The launch code defines Data, kColumns, and kRows for each thread.

// DEFINITIONS

// The launch code fills the fields in order, with 8 bytes each.
struct Rules {
  Offset least_step;  // from a row to the next: -1 for any order, 0 for sorted, 1 for increasing
  Offset is_offsets;  // and so must start at `low` and end at `highs[0]`
  Offset low;
  Offset highs[kColumns];
};

__device__ inline bool obeys(const Rules& rules, const Data* values, Offset rows, Offset row) {
  const Data* own = values + row * kColumns;
  const Data* before = row ? own - kColumns : own;
  bool good = true;
  int step = 0;
#pragma unroll
  for (int i = 0; i < kColumns; ++i) {
    good &= (rules.low <= own[i]) & (own[i] <= rules.highs[i]);
    step = step ? step : (before[i] < own[i]) - (own[i] < before[i]);
  }
  if (rules.is_offsets) {
    good &= (row > 0 || *own == rules.low) && (row < rows - 1 || *own == rules.highs[0]);
  }
  return good & (row == 0 || step >= rules.least_step);
}

// Threads that find a fault all write the same value, so their order does not matter.
extern "C" __global__ void find_fault(const Data* values, Offset rows, Rules rules, bool* failed) {
  const Offset first = Offset(blockIdx.x) * blockDim.x * kRows + threadIdx.x;
  bool good = true;
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    good &= obeys(rules, values, rows, smaller(first + r * blockDim.x, rows - 1));
  }
  if (!good) *failed = true;
}
