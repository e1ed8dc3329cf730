// Atomic functions, for the types that CUDA has them for. Blocks run on several threads at once.
#pragma once

namespace cur_cpu {

// Stores next(old) and returns old. The comparison is of bits, so NaN cannot make it spin.
template <class T, class Next> T update(T* address, Next next) {
  T old, value;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  do {
    value = next(old);
  } while (!__atomic_compare_exchange(address, &old, &value, true, __ATOMIC_SEQ_CST,
                                      __ATOMIC_RELAXED));
  return old;
}

}  // namespace cur_cpu

#define CUR_SCOPED(name, T, result)                             \
  inline T name(T* address, T value) { return result; }         \
  inline T name##_block(T* address, T value) { return result; } \
  inline T name##_system(T* address, T value) { return result; }
#define CUR_FETCH(name, T, operation) \
  CUR_SCOPED(name, T, __atomic_##operation(address, value, __ATOMIC_SEQ_CST))
#define CUR_UPDATE(name, T, next) \
  CUR_SCOPED(name, T, cur_cpu::update(address, [value](T old) -> T { return next; }))
#define CUR_EXTREMES(T) \
  CUR_UPDATE(atomicMin, T, min(old, value)) CUR_UPDATE(atomicMax, T, max(old, value))
#define CUR_COMPARE_AND_SWAP(T)                                   \
  inline T atomicCAS(T* address, T expected, T value) {           \
    return __sync_val_compare_and_swap(address, expected, value); \
  }
#define CUR_INTEGER_ATOMICS(T)                                            \
  CUR_FETCH(atomicAdd, T, fetch_add) CUR_FETCH(atomicExch, T, exchange_n) \
  CUR_FETCH(atomicAnd, T, fetch_and) CUR_FETCH(atomicOr, T, fetch_or)     \
  CUR_FETCH(atomicXor, T, fetch_xor) CUR_EXTREMES(T) CUR_COMPARE_AND_SWAP(T)

CUR_INTEGER_ATOMICS(int)
CUR_INTEGER_ATOMICS(unsigned)
CUR_INTEGER_ATOMICS(unsigned long long)
CUR_EXTREMES(long long)
CUR_COMPARE_AND_SWAP(unsigned short)
CUR_FETCH(atomicSub, int, fetch_sub)
CUR_FETCH(atomicSub, unsigned, fetch_sub)
CUR_UPDATE(atomicInc, unsigned, old >= value ? 0 : old + 1)
CUR_UPDATE(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
CUR_UPDATE(atomicAdd, float, old + value)
CUR_UPDATE(atomicAdd, double, old + value)
CUR_UPDATE(atomicExch, float, value)

#undef CUR_SCOPED
#undef CUR_FETCH
#undef CUR_UPDATE
#undef CUR_EXTREMES
#undef CUR_COMPARE_AND_SWAP
#undef CUR_INTEGER_ATOMICS

inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __threadfence(); }
