// The limits: seconds to move 1 GiB from and to pinned memory, and within the device.
#include <algorithm>

#include "check.cuh"

constexpr size_t BYTES = 1 << 30;

void report(const char *name, void *dst, const void *src, int batch) {
  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  float ms[6];
  for (float &time : ms) {
    check(cudaEventRecord(start));
    for (int i = 0; i < batch; i++) check(cudaMemcpyAsync(dst, src, BYTES, cudaMemcpyDefault));
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&time, start, end));
  }
  std::sort(ms + 1, ms + 6);  // The first was the warm-up.
  std::printf("%s %g\n", name, ms[3] / 1e3 / batch);
}

int main() {
  void *pinned, *first, *second;
  check(cudaMallocHost(&pinned, BYTES));
  check(cudaMalloc(&first, BYTES));
  check(cudaMalloc(&second, BYTES));
  for (size_t i = 0; i < BYTES / 8; i++) static_cast<size_t *>(pinned)[i] = i * 0x9E3779B97F4A7C15;
  report("h2d", first, pinned, 1);
  report("d2h", pinned, first, 1);
  report("d2d", second, first, 8);
}
