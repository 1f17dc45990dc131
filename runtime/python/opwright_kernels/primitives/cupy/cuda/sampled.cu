// For each entry of a CSR pattern, the dot product of `left` at its row and `right` at its column.
// Teams take equal runs of entries, so the lengths of the rows do not matter.
//
// The launch code defines Data, Narrow, Wide and kPack, as for reduce.cu, and kRun.

// DEFINITIONS

constexpr int kNarrowPacks = 32;  // that a lane adds up before it widens the sum

using Packed = Pack<Data, kPack>;

// The sum of the products of the packs from `pack` up to `stop`, `step` apart.
template <class T>
__device__ inline T short_dot(const Packed* left, const Packed* right, Offset pack, Offset stop,
                              int step) {
  T sum = T(0);
  for (; pack < stop; pack += step) {
    const Packed a = left[pack], b = right[pack];
#pragma unroll
    for (int i = 0; i < kPack; ++i) sum = sum + T(widen(a.at[i])) * T(widen(b.at[i]));
  }
  return sum;
}

__device__ inline Wide partial_dot(const Packed* left, const Packed* right, Offset pack,
                                   Offset packs, int step) {
  Wide total = Wide(0);
  for (; pack < packs; pack += kNarrowPacks * step) {
    const Offset stop = smaller(pack + kNarrowPacks * step, packs);
    Wide sum = Wide(short_dot<Narrow>(left, right, pack, stop, step));
#if MAY_OVERFLOW
    if (!is_finite(sum)) sum = short_dot<Wide>(left, right, pack, stop, step);
#endif
    total = total + sum;
  }
  return total;
}

extern "C" __global__ void sampled_dots(const Offset* indptr, Offset rows, const void* indices,
                                        Offset index_size, Offset entries, const Packed* left,
                                        const Packed* right, Offset packs, Offset across,
                                        Data* dots) {
  const Team team(across, 1, across);
  Offset row = -1;
  for (int n = 0; n < kRun; ++n) {
    const Offset entry = team.item * kRun + n;
    Wide total = Wide(0);
    if (entry < entries) {
      if (entry >= indptr[row + 1]) {
        ++row;
        if (entry >= indptr[row + 1]) row = segment_of(indptr, row, rows, entry);
      }
      const Offset column = index_at(indices, index_size, entry);
      total = partial_dot(left + row * packs, right + column * packs, team.pack, packs, across);
    }
    for (int mask = 1; mask < across; mask *= 2) total = total + exchange(total, mask);
    if (entry < entries && team.pack == 0) dots[entry] = Data(total);
  }
}
