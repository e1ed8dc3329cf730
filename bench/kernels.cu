// CUDA C's side of kernels.R: seconds to launch a kernel, and to replay a graph of 128.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

__global__ void scale(float* x, float a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = a * x[i] + 1;
}

// The median time of one `step`, from batches that end with a wait. The first batch warms up.
template <class Step> double median_seconds(int batch, Step step) {
  std::vector<double> samples;
  for (int sample = 0; sample < 8; sample++) {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < batch; i++) step();
    cudaDeviceSynchronize();
    std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (sample > 0) samples.push_back(elapsed.count() / batch);
  }
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

int main() {
  float* x;
  cudaStream_t stream;
  cudaMalloc(&x, 1024 * sizeof(float));
  cudaMemset(x, 0, 1024 * sizeof(float));
  cudaStreamCreate(&stream);
  auto launch = [&] { scale<<<4, 256, 0, stream>>>(x, 1, 1024); };
  printf("launch %g\n", median_seconds(20000, launch));

  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < 128; i++) launch();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&instance, graph, 0);
  printf("replay %g\n", median_seconds(100, [&] { cudaGraphLaunch(instance, stream); }));

  cudaError_t status = cudaGetLastError();
  if (status != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(status));
  return status != cudaSuccess;
}
