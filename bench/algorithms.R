# Sorting, selecting and grouping 2^25 doubles, beside CUB, CuPy and PyTorch.

peers <- peer("algorithms.py")
in_cub <- peer("cub.cu")

was_attached <- use_cuda()
x <- as_cuda(cuda_rnorm(2^25))
i <- as_cuda(cuda_sample(2^25, replace = TRUE))
g <- as_cuda(cuda_sample(1000, 2^25, replace = TRUE))

beside_cub <- function(name, run) {
  ours <- call_seconds(run)
  rbind(
    figure(sprintf("%s: CUB %.3f", name, in_cub[[name]] * 1e3), ours * 1e3, "ms"),
    target("  of the time in CUB", ours / in_cub[[name]], at_most = 1.25)
  )
}

beside_cupy <- function(name, run) {
  ours <- call_seconds(run)
  theirs <- peers[[paste0("cupy.", name)]]
  rbind(
    figure(sprintf("%s: CuPy %.3f", name, theirs * 1e3), ours * 1e3, "ms"),
    target("  times as fast as CuPy", theirs / ours, at_least = 3)
  )
}

rows <- rbind(
  beside_cub("sort", function() sort(x)),
  beside_cub("order", function() order(x)),
  beside_cub("cumsum", function() cumsum(x)),
  beside_cupy("median", function() median(x)),
  beside_cupy("quantile", function() quantile(x, c(0.01, 0.5, 0.99))),
  beside_faster_peer(peers, "x[x>0]", function() x[x > 0], at_most = 1),
  beside_faster_peer(peers, "tabulate", function() tabulate(g), at_most = 1),
  beside_faster_peer(peers, "rowsum", function() rowsum(x, g), at_most = 1),
  beside_faster_peer(peers, "x[i]", function() x[i])
)
use_cuda(was_attached)
rows
