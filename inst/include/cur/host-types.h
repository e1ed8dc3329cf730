// For the declarations that stand in for host code.
#pragma once

namespace cur {
struct host_result;
template <int Function, bool IsText>
struct host_type {};
template <int Function>
struct host_type<Function, true> {
  __device__ host_type(const char* = nullptr);
};
}  // namespace cur
