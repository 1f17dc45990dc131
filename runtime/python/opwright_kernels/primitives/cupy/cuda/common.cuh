// Number types, vector loads and teams of lanes. NVRTC needs no header for any of it.

using Offset = long long;

__device__ inline Offset smaller(Offset a, Offset b) { return a < b ? a : b; }

#ifdef __CUDACC__
struct Half {
  unsigned short bits;
  Half() = default;
  __device__ explicit Half(float value) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }
  __device__ explicit operator float() const {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
};
#endif

struct BFloat16 {
  unsigned short bits;
  BFloat16() = default;
  __device__ explicit BFloat16(float value) {
    const unsigned all = __float_as_uint(value);
    // To the nearest, ties to even. A NaN's payload could carry into the sign.
    bits = value != value ? 0x7fc0 : (all + 0x7fff + (all >> 16 & 1)) >> 16;
  }
  __device__ explicit operator float() const { return __uint_as_float(unsigned(bits) << 16); }
};

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re, im;
  Complex() = default;
  __device__ explicit Complex(Real re, Real im = 0) : re(re), im(im) {}
  template <class Other>
  __device__ explicit Complex(Complex<Other> other) : re(other.re), im(other.im) {}

  __device__ Complex operator+(Complex b) const { return Complex(re + b.re, im + b.im); }
  __device__ Complex operator*(Complex b) const {
    return Complex(re * b.re - im * b.im, re * b.im + im * b.re);
  }
  __device__ Complex operator/(Real b) const { return Complex(re / b, im / b); }
  __device__ bool operator!=(Complex b) const { return re != b.re || im != b.im; }
  // As NumPy orders them, but false if there is any NaN, as for real numbers.
  __device__ bool operator<(Complex b) const {
    return im == im && b.im == b.im && (re < b.re || (re == b.re && im < b.im));
  }
};

// A value in a type that has arithmetic.
template <class T>
__device__ inline T widen(T value) {
  return value;
}
__device__ inline float widen(Half value) { return float(value); }
__device__ inline float widen(BFloat16 value) { return float(value); }

template <class T>
__device__ inline bool is_finite(T value) {
  return !(value * T(0) != T(0));
}

// Neighbouring elements that move in one instruction, of 16 bytes at most.
template <class T, int kSize>
struct alignas(sizeof(T) * kSize < 16 ? sizeof(T) * kSize : 16) Pack {
  T at[kSize];
};

// Reads 32-bit or 64-bit indices, so that one kernel serves both. Null stands for 0, 1, 2...
__device__ inline Offset index_at(const void* indices, Offset itemsize, Offset entry) {
  if (!indices) return entry;
  return itemsize == 4 ? static_cast<const int*>(indices)[entry]
                       : static_cast<const Offset*>(indices)[entry];
}

// The segment that holds `entry`, given that offsets[low] <= entry < offsets[high].
__device__ inline Offset segment_of(const Offset* offsets, Offset low, Offset high, Offset entry) {
  while (high - low > 1) {
    const Offset middle = low + (high - low) / 2;
    (offsets[middle] <= entry ? low : high) = middle;
  }
  return low;
}

// What the lane whose number differs in `mask` holds. Every lane of the warp must call it.
template <class T>
__device__ inline T exchange(T value, int mask) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (unsigned& word : words) word = __shfl_xor_sync(0xffffffffu, word, mask);
  memcpy(&value, words, sizeof(T));
  return value;
}

// Part of a warp that works on one item: `across` lanes side by side in a row, so that their loads
// coalesce, times `down` lanes that take turns at the rows. Both are powers of two. A row of more
// packs than `across` is cut into tiles, with a team for each.
struct Team {
  int across, down;
  int turn;     // this lane's place among the `down`
  Offset pack;  // this lane's place in a row, which may be past its end
  Offset item;  // which may be past the last

  __device__ Team(int across, int down, Offset packs) : across(across), down(down) {
    const int across_bits = __ffs(across) - 1, down_bits = __ffs(down) - 1;
    const Offset thread = Offset(blockIdx.x) * blockDim.x + threadIdx.x;
    const Offset team = thread >> (across_bits + down_bits);
    const Offset tiles = (packs + across - 1) >> across_bits;
    turn = (thread >> across_bits) & (down - 1);
    item = tiles == 1 ? team : team / tiles;
    pack = (team - item * tiles) * across + (thread & (across - 1));
  }
};
