// Finding values in a table, by hashing. The launches are in src/rust/ops/order/matching.rs.
// A slot holds the first position of one value. Which slot that is varies from run to run, but what
// a search finds does not.
#include "block.cuh"
#include "keys.cuh"

constexpr unsigned EMPTY = 0xFFFFFFFF;

// There are 2^slot_bits slots. With `marks_firsts`, the values are the table, and the result says
// whether each is the first of its kind. Otherwise it is their positions in the table, or NA.
template <class T>
struct Match { long long n; const T* values; const T* table; unsigned* slots; long long slot_bits, marks_firsts; int* out; };

// Unlike a sort, a match tells NA from NaN.
template <class T>
CUR_INLINE unsigned long long identity_of(T x) { return cur::holds_na(x) ? ~0ULL : key_of(x); }

// Goes through the slots in which value i may be. `read(slot)` gives what one holds. It returns the
// first that is empty or has that value.
template <class T, class Read>
CUR_INLINE unsigned* probe(const Match<T>& p, long long i, unsigned& held, Read read) {
  constexpr unsigned long long odd = 0x9E3779B97F4A7C15;
  const unsigned long long identity = identity_of(p.values[i]), mixed = (identity ^ identity >> 32) * odd;
  const unsigned last = (1ULL << p.slot_bits) - 1;
  for (unsigned slot = (mixed ^ mixed >> 32) * odd >> (64 - p.slot_bits);; slot = (slot + 1) & last) {
    held = read(p.slots + slot);
    if (held == EMPTY || identity_of(p.table[held]) == identity) return p.slots + slot;
  }
}

template <class T>
CUR_INLINE void enter(const Match<T>& p) {
  const long long i = thread_index();
  if (i >= p.n) return;
  // A read may be stale, but what it found has the slot's value, at a position that is no earlier.
  unsigned held;
  unsigned* slot = probe(p, i, held, [&](unsigned* slot) { return *slot == EMPTY ? atomicCAS(slot, EMPTY, i) : *slot; });
  if (held != EMPTY && i < held) atomicMin(slot, i);
}

template <class T>
CUR_INLINE void look_up(const Match<T>& p) {
  const long long i = thread_index();
  if (i >= p.n) return;
  unsigned held;
  probe(p, i, held, [](unsigned* slot) { return *slot; });
  p.out[i] = p.marks_firsts ? held == i : held == EMPTY ? cur::na_value<int>() : held + 1;
}

#define KERNELS(T)                                                   \
  extern "C" __global__ void enter_##T(Match<T> p) { enter(p); }     \
  extern "C" __global__ void look_up_##T(Match<T> p) { look_up(p); }
KEY_TYPES(KERNELS)
