// The total of a group within a warp, which each of its threads gets.
#pragma once
#include "scan.h"

namespace cooperative_groups {

template <class Group, class T, class Operation>
__device__ T reduce(const Group& group, T value, Operation operation) {
  return group.shfl(inclusive_scan(group, value, operation), group.size() - 1);
}

}  // namespace cooperative_groups
