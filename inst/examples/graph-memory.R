# How much device memory does an instantiated graph take?
#
# A CUDA program in R, call for call: capture a chain of kernels from a stream, instantiate it
# many times, and watch cudaMemGetInfo(). No call needs a status check, since failures are errors.
library(cur)

data_size <- 1024
increments <- 1000
kernels_per_graph <- 128
instance_count <- 128

count_up <- cuda_kernel("
  #include <stdint.h>

  __global__ void count_up(int64_t* counts, int64_t increments) {
    int64_t* mine = counts + blockIdx.x * blockDim.x + threadIdx.x;
    for (int64_t done = 0; done < increments; done++) ++*mine;
  }")

used_mib <- function() {
  memory <- cudaMemGetInfo()
  (memory$total - memory$free) / 2^20
}
report <- function(label, mib) cat(sprintf("%-28s %10.2f MiB\n", label, mib))

counts <- cudaMalloc(data_size, "int64")
cudaMemcpy(counts, numeric(data_size), data_size, "int64", "hostToDevice")
block <- 256
grid <- ceiling(data_size / block)
stream <- cudaStreamCreate()

cat("Device:", cudaGetDeviceProperties()$name, "\n")
at_start <- used_mib()
report("In use at the start", at_start)

cudaStreamBeginCapture(stream)
for (i in seq_len(kernels_per_graph)) {
  count_up(counts, increments, .grid = grid, .block = block, .stream = stream)
}
graph <- cudaStreamEndCapture(stream)
with_graph <- used_mib()
report("The graph", with_graph - at_start)

instances <- vector("list", instance_count)
for (i in seq_len(instance_count)) {
  instances[[i]] <- cudaGraphInstantiate(graph)
  if (i == 1 || i %% 16 == 0) report(paste("Instances:", i), used_mib() - with_graph)
}
nodes <- instance_count * kernels_per_graph
cat(sprintf("That is %.2f KiB for each kernel node.\n", (used_mib() - with_graph) * 1024 / nodes))

# Capturing and instantiating run nothing. Launching does.
stopifnot(all(to_host(counts) == 0))
cudaGraphLaunch(instances[[1]], stream)
cudaStreamSynchronize(stream)
stopifnot(all(to_host(counts) == kernels_per_graph * increments))

for (instance in instances) cudaGraphExecDestroy(instance)
cudaGraphDestroy(graph)
report("In use after cleaning up", used_mib())

cudaFree(counts)
cudaStreamDestroy(stream)
