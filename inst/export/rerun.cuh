// Support for main.cu: loads a call's buffers, runs and times the kernel, and checks the results.
#pragma once

#include <cuda_runtime.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Before CUDA 13, nvcc without -arch compiles for a card that has no atomicAdd for doubles.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
template <class Number> __device__ double atomicAdd(double* address, Number value) {
  unsigned long long* bits = reinterpret_cast<unsigned long long*>(address);
  unsigned long long seen = *bits, assumed;
  do {
    assumed = seen;
    seen = atomicCAS(bits, assumed, __double_as_longlong(__longlong_as_double(assumed) + value));
  } while (seen != assumed);
  return __longlong_as_double(seen);
}
#endif

namespace rerun {

// Floating-point results differ a little between devices and compilers, and with the order of
// atomic additions. An element may be off by this share of its own size plus the median size.
inline double tolerance(float) { return 1e-4; }
inline double tolerance(double) { return 1e-10; }
template <class Integer> double tolerance(Integer) { return 0; }

inline void require(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "Could not %s: %s\n", action, cudaGetErrorString(status));
  exit(2);
}

// For the values that have no literal, such as R's NA.
template <class Number> Number from_bytes(const unsigned char (&bytes)[sizeof(Number)]) {
  Number number;
  memcpy(&number, bytes, sizeof number);
  return number;
}

template <class Element> Element* host_array(size_t length) {
  void* array = calloc(length + 1, sizeof(Element));
  if (!array) require(cudaErrorMemoryAllocation, "allocate host memory");
  return static_cast<Element*>(array);
}

template <class Element> Element* read_array(const char* path, size_t length) {
  Element* array = host_array<Element>(length);
  FILE* file = fopen(path, "rb");
  if (!file || fread(array, sizeof(Element), length, file) != length) {
    fprintf(stderr, "Could not read %s. Run this program in its own folder.\n", path);
    exit(2);
  }
  fclose(file);
  return array;
}

inline int by_value(const void* a, const void* b) {
  double x = *static_cast<const double*>(a), y = *static_cast<const double*>(b);
  return (x > y) - (x < y);
}

// Of a sample of the elements that are finite and not zero.
template <class Element> double median_size(const Element* array, size_t length) {
  double sizes[1024];
  size_t count = 0;
  for (size_t i = 0; i < length; i += length / 1024 + 1) {
    double size = fabs(double(array[i]));
    if (size > 0 && size <= DBL_MAX) sizes[count++] = size;
  }
  qsort(sizes, count, sizeof(double), by_value);
  return count ? sizes[(count - 1) / 2] : 0;
}

template <class Element> struct Buffer {
  const char* name;
  size_t length;
  Element* device;

  // Without a file, the buffer starts as zeros.
  Buffer(const char* name, size_t length, const char* path = nullptr) : name(name), length(length) {
    Element* host = path ? read_array<Element>(path, length) : host_array<Element>(length);
    require(cudaMalloc(&device, (length ? length : 1) * sizeof(Element)), "allocate device memory");
    require(cudaMemcpy(device, host, length * sizeof(Element), cudaMemcpyHostToDevice), "upload");
    free(host);
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(device); }

  bool matches(const char* path) const {
    Element* expected = read_array<Element>(path, length);
    Element* actual = host_array<Element>(length);
    const size_t bytes = length * sizeof(Element);
    require(cudaMemcpy(actual, device, bytes, cudaMemcpyDeviceToHost), "download");
    const double allowed = tolerance(Element()), median = median_size(expected, length);
    size_t wrong = 0;
    double worst = 0;
    for (size_t i = 0; i < length; i++) {
      const double got = double(actual[i]), wanted = double(expected[i]);
      if (actual[i] == expected[i] || (got != got && wanted != wanted)) continue;
      const double error = fabs(got - wanted) / (fabs(wanted) + median);
      if (error > worst) worst = error;
      if (allowed > 0 && error <= allowed) continue;
      if (wrong++ == 0) printf("%s[%zu] is %.17g, but cur computed %.17g\n", name, i, got, wanted);
    }
    printf("%s: %zu of %zu elements match; largest relative difference %.2g\n", name,
           length - wrong, length, worst);
    free(expected);
    free(actual);
    return wrong == 0;
  }
};

// Launches the kernel once, so that a profiler sees exactly the call that was exported.
template <class Kernel>
void launch(Kernel* kernel, dim3 grid, dim3 block, int shared, void** arguments) {
  if (grid.x == 0 || grid.y == 0 || grid.z == 0) return;
  require(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared),
          "load the kernel");
  cudaEvent_t start, end;
  require(cudaEventCreate(&start), "create an event");
  require(cudaEventCreate(&end), "create an event");
  require(cudaEventRecord(start), "record an event");
  require(cudaLaunchKernel(kernel, grid, block, arguments, shared), "launch the kernel");
  require(cudaEventRecord(end), "record an event");
  require(cudaEventSynchronize(end), "run the kernel");
  float milliseconds;
  require(cudaEventElapsedTime(&milliseconds, start, end), "time the kernel");
  printf("One launch, without warm-up: %.3f ms\n", milliseconds);
}

inline int verdict(bool ok) {
  puts(ok ? "OK: the results match cur's." : "FAILED: the results differ from cur's.");
  return ok ? 0 : 1;
}

}  // namespace rerun
