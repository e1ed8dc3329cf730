// Running totals across a group within a warp.
#pragma once
#include "../cooperative_groups.h"

namespace cooperative_groups {

#define CUR_OPERATION(name, result)                                     \
  template <class Type> struct name {                                   \
    __device__ Type operator()(Type a, Type b) const { return result; } \
  };
CUR_OPERATION(plus, a + b)
CUR_OPERATION(less, b < a ? b : a)
CUR_OPERATION(greater, a < b ? b : a)
CUR_OPERATION(bit_and, a & b)
CUR_OPERATION(bit_or, a | b)
CUR_OPERATION(bit_xor, a ^ b)
#undef CUR_OPERATION

template <class Group, class Type, class Operation = plus<Type>>
__device__ Type inclusive_scan(const Group& group, Type value, Operation operation = {}) {
  for (unsigned step = 1; step < group.size(); step *= 2) {
    const Type earlier = group.shfl_up(value, step);
    if (group.thread_rank() >= step) value = operation(earlier, value);
  }
  return value;
}

template <class Group, class Type, class Operation = plus<Type>>
__device__ Type exclusive_scan(const Group& group, Type value, Operation operation = {}) {
  const Type earlier = group.shfl_up(inclusive_scan(group, value, operation), 1);
  return group.thread_rank() == 0 ? Type() : earlier;
}

}  // namespace cooperative_groups
