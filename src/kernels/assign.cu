// A copy of a vector with new values at some positions, where the last of repeated positions wins.
// The launches are in src/rust/ops/assign.rs.
#include "block.cuh"
#include "keys.cuh"

// Positions count from 1, and those outside the vector are ignored. The values are recycled.
// `winners` starts as zeros.
template <class T>
struct Assign {
  long long n;
  const T* old;
  const int* positions;
  long long position_count;
  const T* values;
  long long value_count;
  unsigned* winners;
  T* out;
};

// A thread for each position.
extern "C" __global__ void claim(Assign<int> p) {
  const long long i = thread_index();
  if (i >= p.position_count) return;
  const int position = p.positions[i];
  if (position >= 1 && position <= p.n) atomicMax(p.winners + position - 1, i + 1);
}

// A thread for each element.
template <class T>
CUR_INLINE void assign(const Assign<T>& p) {
  const long long i = thread_index();
  if (i >= p.n) return;
  const unsigned winner = p.winners[i];
  p.out[i] = winner ? p.values[(winner - 1) % static_cast<unsigned>(p.value_count)] : p.old[i];
}

#define KERNEL(T) extern "C" __global__ void assign_##T(Assign<T> p) { assign(p); }
KEY_TYPES(KERNEL)
