// Seconds in CUB for 2^25 normal doubles, from an idle device to an idle device. Its scratch memory
// is allocated beforehand.
#include <algorithm>
#include <chrono>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>
#include <random>
#include <vector>

#include "check.cuh"

constexpr int n = 1 << 25;

template <class T>
T* uploaded(const std::vector<T>& values) {
  T* copy;
  check(cudaMalloc(&copy, n * sizeof(T)));
  check(cudaMemcpy(copy, values.data(), n * sizeof(T), cudaMemcpyHostToDevice));
  return copy;
}

// With null scratch memory, `call` only says how much it needs.
template <class Call>
void report(const char* name, Call call) {
  void* scratch = nullptr;
  size_t bytes = 0;
  check(call(scratch, bytes));
  check(cudaMalloc(&scratch, bytes));
  std::vector<double> times;
  for (int rep = 0; rep < 41; rep++) {
    const auto start = std::chrono::steady_clock::now();
    check(call(scratch, bytes));
    check(cudaDeviceSynchronize());
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  std::printf("%s %g\n", name, times[times.size() / 2]);
  check(cudaFree(scratch));
}

int main() {
  std::vector<double> draws(n);
  std::mt19937_64 generator;
  std::normal_distribution<double> normal;
  for (double& draw : draws) draw = normal(generator);
  std::vector<int> counting(n);
  std::iota(counting.begin(), counting.end(), 1);
  double *x = uploaded(draws), *out = uploaded(draws);
  int *positions = uploaded(counting), *order = uploaded(counting);

  using namespace cub;
  report("sum", [=](void* scratch, size_t& bytes) { return DeviceReduce::Sum(scratch, bytes, x, out, n); });
  report("cumsum", [=](void* scratch, size_t& bytes) { return DeviceScan::InclusiveSum(scratch, bytes, x, out, n); });
  report("sort", [=](void* scratch, size_t& bytes) { return DeviceRadixSort::SortKeys(scratch, bytes, x, out, n); });
  report("order", [=](void* scratch, size_t& bytes) {
    return DeviceRadixSort::SortPairs(scratch, bytes, x, out, positions, order, n);
  });
}
