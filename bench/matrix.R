# Matrix products with and without cuBLAS, beside CuPy, PyTorch and base R.

peers <- peer("matrix.py")

was_attached <- use_cuda()
x <- as_cuda(cuda_rnorm(2^25))
m <- matrix(x, ncol = 32)
b <- cuda_eval(x[1:32])
s <- cuda_eval(matrix(x[1:2^24], 4096))

beside_faster_peer <- function(label, name, run, limit_without_cublas) {
  theirs <- peers[paste0(c("cupy.", "torch."), name)]
  with_cublas <- call_seconds(run)
  kept <- options(cur.cublas = FALSE)
  on.exit(options(kept))
  rbind(
    figure(sprintf("%s: CuPy %.3f, PyTorch %.3f", label, theirs[[1]] * 1e3, theirs[[2]] * 1e3),
           with_cublas * 1e3, "ms"),
    target("  of the faster peer's time", with_cublas / min(theirs), at_most = 1.1),
    target("  without cuBLAS", call_seconds(run) / min(theirs), at_most = limit_without_cublas)
  )
}

on_cpu_device <- function(label, f, rows, columns, reps = 5) {
  plain <- matrix(rnorm(rows * columns), rows)
  ratio <- with_cpu_device({
    vector <- as_cuda(plain)
    median_seconds(function() f(plain), reps) /
      median_seconds(function() cuda_eval(f(vector)), reps)
  })
  target(paste(label, "on the CPU device: times base R"), ratio, at_least = 1)
}

stopifnot("This suite needs cuBLAS." = nzchar(cur:::cublas_for(cudaGetDevice())))
rows <- rbind(
  beside_faster_peer("m %*% b", "vector", function() m %*% b, 1.5),
  beside_faster_peer("crossprod(m)", "crossprod", function() crossprod(m), 1.5),
  beside_faster_peer("s %*% s", "square", function() s %*% s, 3),
  on_cpu_device("m %*% b, 1e7,", function(m) m %*% (1:32 / 7), 1e7 / 32, 32),
  on_cpu_device("crossprod(m), 1e7,", crossprod, 1e7 / 32, 32),
  on_cpu_device("cor(m), 1e7,", cor, 1e7 / 32, 32),
  on_cpu_device("s %*% s, 1e7,", function(s) s %*% s, 3162, 3162, reps = 1)
)
use_cuda(was_attached)
rows
