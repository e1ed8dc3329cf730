// Seconds for the three simulations of simulations.R, written in CUDA C, and the mean of each.
#include <algorithm>
#include <cmath>
#include <cur/random.cuh>
#include <numeric>
#include <vector>

#include "check.cuh"

constexpr int replicates = 100000;
using seed_type = unsigned long long;

// `count` is a multiple of four, and each block of bits gives four indices by Lemire's method.
__global__ void bootstrap(const double* __restrict__ x, unsigned count, seed_type seed,
                          double* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= replicates) return;
  cur::rng rng(seed, i);
  const unsigned least = (0u - count) % count;
  double total = 0;
  for (unsigned drawn = 0; drawn < count; drawn += 4) {
    const cur::philox_block block = rng.bits();
#pragma unroll
    for (int k = 0; k < 4; k++) {
      unsigned word = block.word[k];
      while (word * count < least) word = rng.bits().word[0];
      total += x[__umulhi(word, count)];
    }
  }
  out[i] = total / count;
}

__device__ double log_density(double x) { return -x * x / 2 - x * x * (x * x) / 10; }

__global__ void metropolis(double start, seed_type seed, double* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= replicates) return;
  cur::rng rng(seed, i);
  double x = start, current = log_density(x), total = 0;
  for (int step = 0; step < 1000; step++) {
    const double proposal = x + rng.normal(), proposed = log_density(proposal);
    if (log(rng.uniform()) < proposed - current) x = proposal, current = proposed;
    total += x * x;
  }
  out[i] = total / 1000;
}

__global__ void epidemic(double contacts, seed_type seed, double* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= replicates) return;
  cur::rng rng(seed, i);
  double susceptible = 9990, infected = 10, peak = 0;
  for (int day = 0; day < 100; day++) {
    const double cases = rng.binomial(susceptible, 1 - exp(-contacts * infected / 10000));
    susceptible -= cases;
    infected += cases - rng.binomial(infected, 0.1);
    peak = fmax(peak, cases);
  }
  out[i] = peak;
}

template <class Kernel, class... Arguments>
void report(const char* name, Kernel kernel, Arguments... arguments) {
  double* out;
  cudaEvent_t start, end;
  check(cudaMalloc(&out, replicates * sizeof(double)));
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  std::vector<float> times(5);
  for (float& milliseconds : times) {
    check(cudaEventRecord(start));
    for (int i = 0; i < 20; i++) kernel<<<(replicates + 255) / 256, 256>>>(arguments..., out);
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&milliseconds, start, end));
  }
  std::sort(times.begin(), times.end());
  std::vector<double> results(replicates);
  check(cudaMemcpy(results.data(), out, replicates * sizeof(double), cudaMemcpyDefault));
  const double mean = std::accumulate(results.begin(), results.end(), 0.0) / replicates;
  std::printf("%s %g\n%s_mean %.12g\n", name, times[times.size() / 2] / 20e3, name, mean);
  check(cudaFree(out));
}

int main(int, char** arguments) {
  const seed_type seed = std::strtoull(arguments[1], nullptr, 10);
  std::vector<double> data(1000);
  for (size_t i = 0; i < data.size(); i++) data[i] = -std::log1p(-(i + 0.5) / data.size());
  double* x;
  check(cudaMalloc(&x, data.size() * sizeof(double)));
  check(cudaMemcpy(x, data.data(), data.size() * sizeof(double), cudaMemcpyDefault));
  report("bootstrap", bootstrap, x, static_cast<unsigned>(data.size()), seed);
  report("metropolis", metropolis, 0.0, seed);
  report("epidemic", epidemic, 0.3, seed);
}
