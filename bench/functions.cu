// Seconds for the formula of inst/examples/black-scholes.R on 2^25 options, written in CUDA C.
#include <algorithm>
#include <random>
#include <vector>

#include "check.cuh"

template <class T>
__device__ T cnd(T d) {
  const T k = 1 / (1 + T(0.2316419) * fabs(d));
  const T late = T(1.781477937) + k * (T(-1.821255978) + k * T(1.330274429));
  const T series = k * (T(0.31938153) + k * (T(-0.356563782) + k * late));
  const T tail = T(0.3989422804014327) * exp(T(-0.5) * d * d) * series;
  return d > 0 ? 1 - tail : tail;
}

template <class T, int N>
struct alignas(sizeof(T) * N) Pack {
  T item[N];
};

template <class T, int N, class P = Pack<T, N>>
__global__ void price(const P* spots, const P* strikes, const P* times, T rate, T vol, P* calls,
                      P* puts) {
  const size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
  const P spot = spots[i], strike = strikes[i], time = times[i];
  P call, put;
#pragma unroll
  for (int k = 0; k < N; k++) {
    const T s = spot.item[k], x = strike.item[k], t = time.item[k], spread = vol * sqrt(t);
    const T d1 = (log(s / x) + (rate + T(0.5) * vol * vol) * t) / spread;
    const T first = cnd(d1), second = cnd(d1 - spread), discounted = x * exp(-rate * t);
    call.item[k] = s * first - discounted * second;
    put.item[k] = discounted * (1 - second) - s * (1 - first);
  }
  calls[i] = call;
  puts[i] = put;
}

constexpr size_t options = 1 << 25;

template <class T>
T* uniform(T low, T high) {
  static std::minstd_rand generator;
  std::vector<T> values(1 << 20);
  for (T& value : values) value = std::uniform_real_distribution<T>(low, high)(generator);
  T* device;
  check(cudaMalloc(&device, options * sizeof(T)));
  for (size_t at = 0; at < options; at += values.size()) {
    check(cudaMemcpy(device + at, values.data(), values.size() * sizeof(T), cudaMemcpyDefault));
  }
  return device;
}

template <class T, int N>
double median_seconds(T* const* arrays) {
  const auto at = [&](int i) { return reinterpret_cast<Pack<T, N>*>(arrays[i]); };
  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  std::vector<float> times(7);
  for (float& milliseconds : times) {
    check(cudaEventRecord(start));
    for (int i = 0; i < 20; i++) {
      price<T, N><<<options / N / 256, 256>>>(at(0), at(1), at(2), T(0.02), T(0.3), at(3), at(4));
    }
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&milliseconds, start, end));
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2] / 20e3;
}

// The better of one option a thread and 16 bytes of them.
template <class T>
void report(const char* name) {
  T* const arrays[] = {uniform<T>(5, 30), uniform<T>(1, 100), uniform<T>(0.25, 10),
                       uniform<T>(0, 1), uniform<T>(0, 1)};
  const double best =
      std::min(median_seconds<T, 1>(arrays), median_seconds<T, 16 / sizeof(T)>(arrays));
  std::printf("%s %g\n", name, best);
  for (T* array : arrays) check(cudaFree(array));
}

int main() {
  report<double>("double");
  report<float>("float");
}
