// Bytes of device memory that 128 instances of a graph of 128 kernels take.
#include "check.cuh"

__global__ void add(long long *counts, long long amount) {
  counts[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

double free_bytes() {
  size_t free, total;
  check(cudaMemGetInfo(&free, &total));
  return free;
}

int main() {
  long long *counts;
  cudaStream_t stream;
  cudaGraph_t graph;
  check(cudaMalloc(&counts, 1024 * sizeof *counts));
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < 128; i++) add<<<4, 256, 0, stream>>>(counts, 1000);
  check(cudaStreamEndCapture(stream, &graph));

  const double before = free_bytes();
  cudaGraphExec_t instances[128];
  for (auto &instance : instances) check(cudaGraphInstantiateWithFlags(&instance, graph, 0));
  std::printf("bytes %.0f\n", before - free_bytes());
  for (auto instance : instances) check(cudaGraphExecDestroy(instance));
  check(cudaGraphDestroy(graph));
  std::printf("retained %.0f\n", before - free_bytes());
}
