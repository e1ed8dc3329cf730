// Seconds for CUB to add up 2^25 doubles, from an idle device to an idle device.
#include <algorithm>
#include <chrono>
#include <cub/device/device_reduce.cuh>
#include <vector>

#include "check.cuh"

int main() {
  const int n = 1 << 25;
  double *x, *total;
  check(cudaMalloc(&x, n * sizeof(double)));
  check(cudaMalloc(&total, sizeof(double)));
  check(cudaMemset(x, 0x3F, n * sizeof(double)));
  void* scratch = nullptr;
  size_t bytes = 0;
  check(cub::DeviceReduce::Sum(scratch, bytes, x, total, n));
  check(cudaMalloc(&scratch, bytes));

  std::vector<double> times;
  for (int rep = 0; rep < 41; rep++) {
    const auto start = std::chrono::steady_clock::now();
    check(cub::DeviceReduce::Sum(scratch, bytes, x, total, n));
    check(cudaDeviceSynchronize());
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  std::printf("sum %g\n", times[times.size() / 2]);
}
