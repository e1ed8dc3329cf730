// The total of a group within a warp, which each of its threads gets.
#pragma once
#include "scan.h"

namespace cooperative_groups {

template <class Group, class Type, class Operation>
__device__ Type reduce(const Group& group, Type value, Operation operation) {
  return group.shfl(inclusive_scan(group, value, operation), group.size() - 1);
}

}  // namespace cooperative_groups
