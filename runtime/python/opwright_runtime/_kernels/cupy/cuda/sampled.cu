// For each entry of a CSR pattern, the dot product of `left` at its row and `right` at its column.
// Teams take equal runs of entries, so the lengths of the rows do not matter.
//
// The launch code defines Data, Narrow, Wide, kPack and kInFlight, as for reduce.cu, and kRun.

// DEFINITIONS

constexpr int kNarrowPacks = 32;  // that a lane adds up before it widens the sum

using Packed = Pack<Data, kPack>;

// This lane's share of the dot products of several pairs of rows, whose loads overlap.
__device__ inline void partial_dots(Wide* totals, const Packed** left, const Packed** right,
                                    Offset pack, Offset packs, int step) {
  while (pack < packs) {
    Narrow sums[kInFlight];
#pragma unroll
    for (Narrow& sum : sums) sum = Narrow(0);
#pragma unroll 1
    for (int n = 0; n < kNarrowPacks && pack < packs; ++n, pack += step) {
#pragma unroll
      for (int r = 0; r < kInFlight; ++r) {
        const Packed a = left[r][pack], b = right[r][pack];
#pragma unroll
        for (int i = 0; i < kPack; ++i) {
          sums[r] = sums[r] + Narrow(widen(a.at[i])) * Narrow(widen(b.at[i]));
        }
      }
    }
#pragma unroll
    for (int r = 0; r < kInFlight; ++r) totals[r] = totals[r] + Wide(sums[r]);
  }
}

extern "C" __global__ void sampled_dots(const Offset* indptr, Offset rows, const void* indices,
                                        Offset index_size, Offset entries, const Packed* left,
                                        const Packed* right, Offset packs, Offset across,
                                        Data* dots) {
  const Team team(across, 1, across);
  Offset row = -1, row_end = 0;
  for (Offset first = team.item * kRun; first < (team.item + 1) * kRun; first += kInFlight) {
    const Packed *lefts[kInFlight], *rights[kInFlight];
    Wide totals[kInFlight];
#pragma unroll
    for (int r = 0; r < kInFlight; ++r) {
      rights[r] = right + index_at(indices, index_size, smaller(first + r, entries - 1)) * packs;
    }
#pragma unroll
    for (int r = 0; r < kInFlight; ++r) {
      const Offset entry = smaller(first + r, entries - 1);
      if (entry >= row_end) {
        ++row;
        if (entry >= indptr[row + 1]) row = segment_of(indptr, row, rows, entry);
        row_end = indptr[row + 1];
      }
      lefts[r] = left + row * packs;
      totals[r] = Wide(0);
    }
    partial_dots(totals, lefts, rights, team.pack, packs, across);
#pragma unroll
    for (int r = 0; r < kInFlight; ++r) {
      Wide total = totals[r];
      for (int mask = 1; mask < across; mask *= 2) total = total + exchange(total, mask);
      if (first + r < entries && team.pack == 0) dots[first + r] = Data(total);
    }
  }
}
