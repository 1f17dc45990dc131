// Reduces segments of rows, which may be gathered and weighted, in an order that the shapes and
// the offsets fix. There are no atomics, so the bits are the same on every run.
//
// A segment is cut into pieces of `span` entries. `reduce_heads` takes the first piece, which is
// usually the only one. Each window of `span` entries holds the start of at most one later piece,
// so `reduce_tails` finds those with no list from the host, and `merge_tails` folds them in a tree.
//
// The launch code defines:
//   Data, Weight, Result  what is read and written
//   Narrow, Wide          what one lane accumulates a piece in, and what the rest is done in
//   Combine               one of the classes below
//   kPack                 how many elements a lane loads at once

struct Add {
  template <class T>
  __device__ static T of(T a, T b) {
    return a + b;
  }
};
struct Multiply {
  template <class T>
  __device__ static T of(T a, T b) {
    return a * b;
  }
};
struct Maximum {
  template <class T>
  __device__ static T of(T a, T b) {
    return a < b || b != b ? b : a;
  }
};
struct Minimum {
  template <class T>
  __device__ static T of(T a, T b) {
    return b < a || b != b ? b : a;
  }
};

// A sum of exponentials, as `total * exp(peak)`. Adding these up is a softmax's first pass.
template <class Real>
struct Exponentials {
  Real peak;
  double total;
  Exponentials() = default;
  // Minus infinity adds nothing. Plus infinity, like NaN, makes the total NaN.
  __device__ explicit Exponentials(Real value)
      : peak(value), total(value < 0 && isinf(value) ? 0 : value - value + 1) {}

  __device__ Exponentials operator+(Exponentials other) const {
    Exponentials high = peak < other.peak ? other : *this;
    const Exponentials low = peak < other.peak ? *this : other;
    if (low.total != 0) high.total += low.total * exp(low.peak - high.peak);
    return high;
  }
  __device__ Real share(Real value) const {
    return total == 0 ? 0 : exp(value - peak) / Real(total);
  }
};

// DEFINITIONS

constexpr int kInFlight = 4;  // rows that a lane asks for before it waits for the first

using Totals = Pack<Wide, kPack>;

// The entries and their segments. The launch code fills the fields in order, with 8 bytes each.
struct Job {
  const Pack<Data, kPack>* data;
  Offset packs;  // in a row
  const void* indices;
  Offset index_size;
  const Weight* weights;
  const Offset* offsets;
  Offset segments;
  Offset span;
  Totals* tails;  // one row for each window
  Offset across;
};

// The entries from `start` up to `stop`: piece `number` of a segment that has `count` later ones.
struct Piece {
  Offset segment, start, stop, number, count;
};

__device__ inline Piece head_of(const Job& job, Offset segment) {
  if (segment >= job.segments) return {};
  const Offset start = job.offsets[segment], length = job.offsets[segment + 1] - start;
  const Offset count = length > job.span ? (length - 1) / job.span : 0;
  return {segment, start, start + smaller(length, job.span), 0, count};
}

// The later piece that starts in a window, or an empty one. Its segment holds the window's start.
__device__ inline Piece tail_in(const Job& job, Offset window) {
  const Offset entry = window * job.span;
  if (entry < job.offsets[0] || entry >= job.offsets[job.segments]) return {};
  const Piece head = head_of(job, segment_of(job.offsets, 0, job.segments, entry));
  const Offset number = window - head.start / job.span;
  if (number < 1 || number > head.count) return {};
  const Offset start = head.start + number * job.span;
  const Offset stop = smaller(start + job.span, job.offsets[head.segment + 1]);
  return {head.segment, start, stop, number, head.count};
}

template <class T, class Term>
__device__ inline void absorb(Pack<T, kPack>& totals, const Pack<Term, kPack>& terms) {
#pragma unroll
  for (int i = 0; i < kPack; ++i) totals.at[i] = Combine::of(totals.at[i], T(widen(terms.at[i])));
}

template <class T>
__device__ inline Pack<T, kPack> filled(T value) {
  Pack<T, kPack> pack;
#pragma unroll
  for (T& element : pack.at) element = value;
  return pack;
}

// Absorbs `kRows` entries, `step` apart. All the loads are issued before any is used.
template <int kRows, class T>
__device__ inline void absorb_rows(Pack<T, kPack>& totals, const Job& job, Offset pack,
                                   Offset entry, int step) {
  Offset places[kRows];
  Pack<Data, kPack> rows[kRows];
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    places[r] = index_at(job.indices, job.index_size, entry + r * step);
  }
#pragma unroll
  for (int r = 0; r < kRows; ++r) rows[r] = job.data[places[r] * job.packs + pack];
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
#if WEIGHTED
    const T weight = T(widen(job.weights[entry + r * step]));
#pragma unroll
    for (int i = 0; i < kPack; ++i) {
      totals.at[i] = totals.at[i] + weight * T(widen(rows[r].at[i]));
    }
#else
    absorb(totals, rows[r]);
#endif
  }
}

// Every lane of the warp must call it. The lanes whose turn is 0 get the piece's result.
__device__ inline Totals reduce_piece(const Job& job, const Team& team, const Piece& piece,
                                      Data neutral) {
  Pack<Narrow, kPack> own = filled(Narrow(widen(neutral)));
  if (team.pack < job.packs) {
    Offset entry = piece.start + team.turn;
    for (; entry + (kInFlight - 1) * team.down < piece.stop; entry += kInFlight * team.down) {
      absorb_rows<kInFlight>(own, job, team.pack, entry, team.down);
    }
    for (; entry < piece.stop; entry += team.down) absorb_rows<1>(own, job, team.pack, entry, 0);
  }
  Totals totals;
#pragma unroll
  for (int i = 0; i < kPack; ++i) totals.at[i] = Wide(own.at[i]);
#if MAY_OVERFLOW
  // A lane whose narrow sum is not finite takes its entries again, in the wide type.
  bool are_finite = true;
#pragma unroll
  for (const Narrow& total : own.at) are_finite &= is_finite(total);
  if (!are_finite) {
    totals = filled(Wide(widen(neutral)));
    for (Offset entry = piece.start + team.turn; entry < piece.stop; entry += team.down) {
      absorb_rows<1>(totals, job, team.pack, entry, 0);
    }
  }
#endif
  for (int mask = team.across; mask < team.across * team.down; mask *= 2) {
    absorb(totals, exchange(totals, mask));
  }
  return totals;
}

extern "C" __global__ void reduce_tails(Job job, Offset down, Data neutral) {
  const Team team(job.across, down, job.packs);
  const Piece piece = tail_in(job, team.item);
  const Totals totals = reduce_piece(job, team, piece, neutral);
  if (piece.number && team.turn == 0 && team.pack < job.packs) {
    job.tails[team.item * job.packs + team.pack] = totals;
  }
}

// Absorbs the tails that lie `stride` apart among the `count` that start at a window.
__device__ inline void absorb_tails(Totals& totals, const Job& job, Offset pack, Offset window,
                                    Offset count, Offset stride) {
  for (Offset i = 0; i < count; i += stride) {
    absorb(totals, job.tails[(window + i) * job.packs + pack]);
  }
}

// One level of the tree. Before it, every `stride`th tail of a segment stands for those up to the
// next, and after it every `reach`th does.
extern "C" __global__ void merge_tails(Job job, Offset stride, Offset reach) {
  const Team team(job.across, 1, job.packs);
  const Piece piece = tail_in(job, team.item);
  if (!piece.number || (piece.number - 1) % reach || team.pack >= job.packs) return;
  const Offset count = smaller(reach, piece.count - piece.number + 1);
  Totals totals = job.tails[team.item * job.packs + team.pack];
  absorb_tails(totals, job, team.pack, team.item + stride, count - stride, stride);
  job.tails[team.item * job.packs + team.pack] = totals;
}

// A mean divides by `divisors[segment]`, or else by the length; with `root`, by the root of that.
extern "C" __global__ void reduce_heads(Job job, Offset down, Data neutral, Offset stride,
                                        const double* divisors, Offset root, Result empty,
                                        Pack<Result, kPack>* result) {
  const Team team(job.across, down, job.packs);
  const Piece piece = head_of(job, team.item);
  Totals totals = reduce_piece(job, team, piece, neutral);
  if (team.item >= job.segments || team.turn != 0 || team.pack >= job.packs) return;
  if (piece.count) {
    absorb_tails(totals, job, team.pack, piece.start / job.span + 1, piece.count, stride);
  }
#if DIVIDED
  double divisor = divisors ? divisors[team.item] : job.offsets[team.item + 1] - piece.start;
  if (root) divisor = sqrt(divisor);
#pragma unroll
  for (Wide& total : totals.at) total = divisor == 0 ? Wide(0) : total / divisor;
#endif
  Pack<Result, kPack> row;
#pragma unroll
  for (int i = 0; i < kPack; ++i) {
    row.at[i] = piece.start == piece.stop ? empty : Result(totals.at[i]);
  }
  result[team.item * job.packs + team.pack] = row;
}

#if SOFTMAX
// A softmax's second pass. The items are the segments' first pieces, and then the windows.
extern "C" __global__ void normalise(Job job, Offset down, const Result* sums,
                                     Pack<Data, kPack>* result) {
  const Team team(job.across, down, job.packs);
  if (team.pack >= job.packs) return;
  const Piece piece =
      team.item < job.segments ? head_of(job, team.item) : tail_in(job, team.item - job.segments);
  if (piece.start == piece.stop) return;
  const Result* own = sums + (piece.segment * job.packs + team.pack) * kPack;
  for (Offset entry = piece.start + team.turn; entry < piece.stop; entry += team.down) {
    Pack<Data, kPack> row = job.data[entry * job.packs + team.pack];
#pragma unroll
    for (int i = 0; i < kPack; ++i) row.at[i] = Data(own[i].share(widen(row.at[i])));
    result[entry * job.packs + team.pack] = row;
  }
}
#endif
