# Matrix products with and without cuBLAS, beside CuPy, PyTorch and base R.

peers <- peer("matrix.py")

was_attached <- use_cuda()
x <- as_cuda(cuda_rnorm(2^25))
m <- matrix(x, ncol = 32)
b <- cuda_eval(x[1:32])
s <- cuda_eval(matrix(x[1:2^24], 4096))

with_and_without <- function(name, run, limit_without_cublas) {
  with_cublas <- beside_faster_peer(peers, name, run)
  kept <- options(cur.cublas = FALSE)
  on.exit(options(kept))
  without <- beside_faster_peer(peers, name, run, at_most = limit_without_cublas)
  without$label[[1]] <- "  without cuBLAS"
  rbind(with_cublas, without)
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
  with_and_without("m%*%b", function() m %*% b, 1.5),
  with_and_without("crossprod", function() crossprod(m), 1.5),
  with_and_without("s%*%s", function() s %*% s, 3),
  on_cpu_device("m %*% b, 1e7,", function(m) m %*% (1:32 / 7), 1e7 / 32, 32),
  on_cpu_device("crossprod(m), 1e7,", crossprod, 1e7 / 32, 32),
  on_cpu_device("cor(m), 1e7,", cor, 1e7 / 32, 32),
  on_cpu_device("s %*% s, 1e7,", function(s) s %*% s, 3162, 3162, reps = 1)
)
use_cuda(was_attached)
rows
