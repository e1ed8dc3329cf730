// Black-Scholes prices and Greeks. Launch blocks of 256 threads. A thread takes as many packs
// as the list of kernels below says. A pack is 16 bytes of a column: 2 doubles or 4 floats.
#include "option_price.cuh"

// The one parameter of each kernel. Every field is 8 bytes, and an Input is three of them
// (address, step, value). Columns start on 16-byte boundaries; outputs overlap no input.
template <class T>
struct Pricing {
  long long n;
  Input<T> spot, strike, time, rate, dividend, vol;
  unsigned long long* invalid;  // if not null, gains 1 for each row with a negative input
  T* output[COLUMNS];           // in the order of Column; without Greeks, all but two are null
};

template <class T>
struct alignas(16) Pack {
  static constexpr int SIZE = 16 / sizeof(T);
  T row[SIZE];
};

template <class T>
INLINE Pack<T> load_column(const Input<T>& input, long long first) {
  return *reinterpret_cast<const Pack<T>*>(input.address + first);
}

template <class T>
INLINE Pack<T> repeat(T x) {
  Pack<T> pack;
  for (T& row : pack.row) row = x;
  return pack;
}

template <class T>
INLINE Pack<T> load(const Input<T>& input, long long first) {
  return input.step ? load_column(input, first) : repeat(input[0]);
}

// A thread's packs lie a block apart, so that a warp reads each as one run of memory.
constexpr int BLOCK = 256;

template <class T>
INLINE long long first_row(int packs, int pack) {
  return ((long long)blockIdx.x * (packs * BLOCK) + threadIdx.x + pack * BLOCK) * Pack<T>::SIZE;
}

// Prices a thread's rows as if all were ordinary, and says whether that was so.
template <int Columns, int Packs, bool Flat, class T>
INLINE bool price_packs(const Pricing<T>& p) {
  Pack<T> spot[Packs], strike[Packs], time[Packs], rate[Packs], vol[Packs], dividend[Packs];
#pragma unroll
  for (int i = 0; i < Packs; i++) {
    long long first = first_row<T>(Packs, i);
    spot[i] = Flat ? load_column(p.spot, first) : load(p.spot, first);
    strike[i] = Flat ? load_column(p.strike, first) : load(p.strike, first);
    time[i] = Flat ? load_column(p.time, first) : load(p.time, first);
    rate[i] = Flat ? repeat(T(p.rate.value)) : load(p.rate, first);
    vol[i] = Flat ? repeat(T(p.vol.value)) : load(p.vol, first);
    dividend[i] = Flat ? repeat(T(0)) : load(p.dividend, first);
  }
  bool ordinary = true;
#pragma unroll
  for (int i = 0; i < Packs; i++) {
    Pack<T> output[Columns];
#pragma unroll
    for (int j = 0; j < Pack<T>::SIZE; j++) {
      Contract<T> c = {spot[i].row[j], strike[i].row[j], time[i].row[j], rate[i].row[j],
                       dividend[i].row[j]};
      Values<T> values = value<!Flat>(c, vol[i].row[j], ordinary);
#pragma unroll
      for (int k = 0; k < Columns; k++) output[k].row[j] = values.column[k];
    }
#pragma unroll
    for (int k = 0; k < Columns; k++) {
      *reinterpret_cast<Pack<T>*>(p.output[k] + first_row<T>(Packs, i)) = output[k];
    }
  }
  return ordinary;
}

// Row i, with care that a `value` of NA is still NA as a float.
template <class T>
INLINE T exact(const Input<T>& input, long long i) {
  T x = input[i];
  if (!input.address && is_na(input.value)) set_nan(x, true);
  return x;
}

// For the last few rows, or a thread with an unusual one. Kept out of line, where it takes no
// registers from the usual path.
template <class T>
__device__ __noinline__ void price_rows(Pricing<T> p, int columns, int packs) {
#pragma unroll 1
  for (int row = 0; row < packs * Pack<T>::SIZE; row++) {
    long long i = first_row<T>(packs, row / Pack<T>::SIZE) + row % Pack<T>::SIZE;
    if (i >= p.n) return;
    Contract<T> c = {exact(p.spot, i), exact(p.strike, i), exact(p.time, i), exact(p.rate, i),
                     exact(p.dividend, i)};
    Values<T> values = checked_value(c, exact(p.vol, i), p.invalid);
#pragma unroll
    for (int k = 0; k < COLUMNS; k++) {
      if (k < columns) p.output[k][i] = values.column[k];
    }
  }
}

// The threads that a multiprocessor holds. A compiler drops a launch bound that asks for more.
#if __CUDA_ARCH__ == 750
#define RESIDENT_THREADS 1024
#elif __CUDA_ARCH__ <= 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ / 100 == 10
#define RESIDENT_THREADS 2048
#else
#define RESIDENT_THREADS 1536
#endif

template <int Wanted>
constexpr int RESIDENT_BLOCKS = Wanted * BLOCK < RESIDENT_THREADS ? Wanted : RESIDENT_THREADS / BLOCK;

#define KERNEL(name, T, columns, packs, flat, blocks_per_multiprocessor)                          \
  extern "C" __global__ void __launch_bounds__(BLOCK, RESIDENT_BLOCKS<blocks_per_multiprocessor>) \
      name(Pricing<T> p) {                                                                        \
    bool whole = first_row<T>(packs, packs - 1) + Pack<T>::SIZE <= p.n;                           \
    if (!(whole && price_packs<columns, packs, flat>(p))) price_rows(p, columns, packs);          \
  }

KERNEL(black_scholes_f64, double, 2, 1, false, 4)
KERNEL(black_scholes_f32, float, 2, 1, false, 6)
KERNEL(black_scholes_greeks_f64, double, COLUMNS, 1, false, 2)
KERNEL(black_scholes_greeks_f32, float, COLUMNS, 1, false, 2)

// The commonest call has the fewest bytes to hide its arithmetic behind, so it has kernels of its
// own: spot, strike and time must be columns, rate and vol values, and the dividend 0.
KERNEL(black_scholes_flat_f64, double, 2, 4, true, 3)
KERNEL(black_scholes_flat_f32, float, 2, 1, true, 8)
