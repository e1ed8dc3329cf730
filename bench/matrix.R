# Matrix products with and without cuBLAS, beside CuPy and PyTorch.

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

stopifnot("This suite needs cuBLAS." = nzchar(cur:::library_for("cublas", cudaGetDevice())))
rows <- rbind(
  with_and_without("m%*%b", function() m %*% b, 1.5),
  with_and_without("crossprod", function() crossprod(m), 1.5),
  with_and_without("s%*%s", function() s %*% s, 3)
)
use_cuda(was_attached)
rows
