# A checked launch beside CuPy's unchecked one, graph replay beside CUDA C, and the disk cache.

scale_source <- function(constant = 0) {
  sprintf("
    __global__ void scale(float* x, float a, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) x[i] = a * x[i] + %d;
    }", constant)
}

launch_seconds <- function(launches = 20000L) {
  scale <- cuda_kernel(scale_source())
  x <- float_cuda(1024)
  loop <- function() for (i in seq_len(launches)) scale(x, 1, 1024L, .grid = 4L, .block = 256L)
  median_seconds(loop, reps = 7) / launches
}

replay_seconds <- function(replays = 100L) {
  scale <- cuda_kernel(scale_source(1))
  x <- float_cuda(1024)
  graph <- cuda_capture(for (i in 1:128) scale(x, 1, 1024L, .grid = 4L, .block = 256L))
  cudaGraphLaunch(graph)
  stopifnot(all(to_host(x) == 128))
  median_seconds(function() for (i in seq_len(replays)) cudaGraphLaunch(graph), reps = 7) / replays
}

# Each source is new, so that no cache of NVRTC's or the driver's has seen it. NVRTC is warm by
# now, which makes compiling as quick as it gets.
cache_seconds <- function() {
  old <- options(cur.cache_dir = tempfile())
  on.exit(options(old))
  sources <- vapply(sample.int(1e7, 9), scale_source, "")
  ready <- function(source) {
    cur:::forget_compiled_kernels()
    start <- Sys.time()
    cuda_kernel(source)
    as.double(Sys.time() - start, units = "secs")
  }
  c(compile = median(vapply(sources, ready, 0)), disk = median(vapply(sources, ready, 0)))
}

# What extendr's binding adds to a routine of one argument, which is why a launch, with seven, is
# not bound by it. Both of these return at once, as their argument is no device vector.
binding_seconds <- function(calls = 200000L) {
  bound <- cur:::C_has_device_vector
  raw <- cur:::C_is_plain_vector
  with_binding <- median_seconds(function() for (i in seq_len(calls)) .Call(bound, i))
  without <- median_seconds(function() for (i in seq_len(calls)) .Call(raw, i))
  (with_binding - without) / calls
}

cupy <- peer("kernels.py")
cuda_c <- peer("kernels.cu")
launch <- launch_seconds()
replay <- replay_seconds()
cache <- cache_seconds()

rbind(
  figure("Checked launch, cur", 1e6 * launch, "us"),
  figure("Unchecked launch, CuPy", 1e6 * cupy[["launch"]], "us"),
  figure("Launch, CUDA C", 1e6 * cuda_c[["launch"]], "us"),
  target("Launch, time over CuPy's", launch / cupy[["launch"]], at_most = 1.2),
  figure("Binding a routine with extendr", 1e6 * binding_seconds(), "us"),
  figure("Replay of 128 kernels, cur", 1e6 * replay, "us"),
  figure("Replay of 128 kernels, CUDA C", 1e6 * cuda_c[["replay"]], "us"),
  target("Replay, time over CUDA C's", replay / cuda_c[["replay"]], at_most = 1.1),
  figure("Compiling a kernel, cur", 1e3 * cache[["compile"]], "ms"),
  figure("Compiling a kernel, CuPy", 1e3 * cupy[["compile"]], "ms"),
  figure("A kernel from disk, cur", 1e3 * cache[["disk"]], "ms"),
  figure("A kernel from disk, CuPy", 1e3 * cupy[["disk"]], "ms"),
  target("From disk, time over compiling", cache[["disk"]] / cache[["compile"]], at_most = 0.2)
)
