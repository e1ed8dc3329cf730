# Ordinary R code on device vectors, beside CuPy, PyTorch, CUB and base R.

peers <- peer("vectors.py")
in_cub <- peer("vectors.cu")

was_attached <- use_cuda()
x <- as_cuda(cuda_rnorm(2^25))
y <- as_cuda(cuda_rnorm(2^25))
tall <- matrix(x, ncol = 32)
square <- cuda_eval(matrix(x[1:2^24], 4096))

chain <- function(x, y) sum((x - y)^2 * 0.5 + exp(-abs(x)))

fused_chain <- function() {
  ours <- call_seconds(function() chain(x, y))
  rbind(
    figure("sum((x - y)^2 * 0.5 + exp(-abs(x)))", ours * 1e3, "ms"),
    target("  times as fast as PyTorch", peers[["torch.chain"]] / ours, at_least = 4),
    figure("  times as fast as CuPy", peers[["cupy.chain"]] / ours, "")
  )
}

beside_faster_peer <- function(name, run) {
  ours <- call_seconds(run)
  theirs <- peers[paste0(c("cupy.", "torch."), name)]
  rbind(
    figure(sprintf("%s: CuPy %.3f, PyTorch %.3f", name, theirs[[1]] * 1e3, theirs[[2]] * 1e3),
           ours * 1e3, "ms"),
    target("  of the faster peer's time", ours / min(theirs), at_most = 1.1)
  )
}

plain_sum <- function() {
  ours <- call_seconds(function() sum(x))
  rbind(
    figure("sum(x)", ours * 1e3, "ms"),
    target("  of the time in CUB", ours / in_cub[["sum"]], at_most = 1.25)
  )
}

loop <- function() {
  start <- cuda_eval(x[1:1e6])
  decay <- function(steps, watch = function() NULL) {
    z <- start
    for (thousand in seq_len(steps / 1000)) {
      for (step in 1:1000) z <- 0.99 * z + 0.01
      watch()
    }
    cuda_eval(z)
  }
  most_bytes <- function(steps) {
    gc()
    before <- cuda_memory()$bytes
    most <- 0
    decay(steps, function() most <<- max(most, cuda_memory()$bytes - before))
    most
  }
  short <- median_seconds(function() decay(1000))
  long <- median_seconds(function() decay(10000))
  rbind(
    figure("1,000 steps of z <- 0.99 * z + 0.01 on 1e6", short * 1e3, "ms"),
    target("  of the time in CuPy", short / peers[["cupy.loop"]], at_most = 1),
    target("  10,000 steps, over that", long / short, at_most = 11),
    figure("  most memory in 10,000 steps", most_bytes(1e4) / 2^20, "MiB"),
    figure("  in 100,000 steps", most_bytes(1e5) / 2^20, "MiB")
  )
}

on_cpu_device <- function(n) {
  gpu <- cudaGetDevice()
  cudaSetDevice(-1)
  on.exit(cudaSetDevice(gpu))
  plain <- list(rnorm(n), rnorm(n))
  vectors <- as_cuda(plain)
  ratio <- call_seconds(function() do.call(chain, plain)) /
    call_seconds(function() do.call(chain, vectors))
  target(sprintf("The formula on the CPU device, %g: times base R", n), ratio, at_least = 1)
}

rows <- rbind(
  fused_chain(),
  beside_faster_peer("ifelse", function() cuda_eval(ifelse(x > 0, x, y))),
  beside_faster_peer("var", function() var(x)),
  beside_faster_peer("which.max", function() which.max(x)),
  beside_faster_peer("rowSums", function() cuda_eval(rowSums(tall))),
  beside_faster_peer("colSums", function() cuda_eval(colSums(tall))),
  beside_faster_peer("t", function() cuda_eval(t(square))),
  plain_sum(), loop(), on_cpu_device(1e5), on_cpu_device(1e6)
)
use_cuda(was_attached)
rows
