# Transfers of ordinary R vectors, beside CuPy, PyTorch and pinned memory in CUDA C.

sizes <- 2^c(3, 10, 14, 16, 17, 18, 20, 22, 23, 24, 27, 30, 33)
gib <- 2^30
limit <- peer("transfer.cu")
python <- peer("transfer.py", format(sizes, scientific = FALSE))

# Seconds a call, each in a batch as long as transfer.py's.
measure <- function(bytes) {
  batch <- max(1, min(1000, 2^24 %/% bytes))
  reps <- if (bytes > gib) 2 else if (bytes == gib) 5 else 9
  each <- function(call, prepare = function() NULL) {
    median_seconds(function() for (i in seq_len(batch)) call(), reps, prepare) / batch
  }
  x <- rep_len(runif(min(bytes / 8, 65521)), bytes / 8)
  back <- numeric(bytes / 8)
  buffer <- to_device(x)
  on.exit(cudaFree(buffer))
  seconds <- c(
    up = each(function() cudaMemcpy(buffer, x)),
    up_new = each(function() cudaFree(to_device(x))),
    down = each(function() cudaMemcpy(back, buffer)),
    # Both sides drop the last batch's results outside the timing.
    down_new = each(function() to_host(buffer), prepare = gc)
  )
  stopifnot(identical(back, x))
  seconds
}

ours <- vapply(sizes, measure, numeric(4))
cupy <- outer(rownames(ours), sizes, function(way, bytes) {
  python[sprintf("cupy_%s_%.0f", way, bytes)]
})
ratios <- ours / cupy
colnames(ratios) <- cur:::format_bytes(sizes)
cat("\ncur's time over CuPy's\n")
print(round(ratios, 2))

at_gib <- function(way, label, link, of_link, times_cupy) {
  seconds <- ours[way, sizes == gib]
  rbind(
    figure(label, gib / seconds / 1e9, "GB/s"),
    figure("  CuPy", gib / python[[sprintf("cupy_%s_%.0f", way, gib)]] / 1e9, "GB/s"),
    figure("  PyTorch", gib / python[[paste0("torch_", way)]] / 1e9, "GB/s"),
    target("  of the pinned rate", limit[[link]] / seconds, at_least = of_link),
    target("  times CuPy", 1 / ratios[way, sizes == gib], at_least = times_cupy)
  )
}

buffers <- cur:::measure_buffers(gib, 5)
beside_c <- function(direction, label) {
  seconds <- buffers$median_s[buffers$direction == direction]
  rbind(
    figure(paste0(label, ", CUDA C"), gib / limit[[direction]] / 1e9, "GB/s"),
    target("  cur, of that", limit[[direction]] / seconds, at_least = 0.97)
  )
}

rbind(
  beside_c("h2d", "1 GiB pinned up"),
  beside_c("d2h", "1 GiB pinned down"),
  beside_c("d2d", "1 GiB device to device"),
  at_gib("up", "cudaMemcpy() up", "h2d", 0.85, 5),
  at_gib("up_new", "to_device()", "h2d", 0.85, 5),
  at_gib("down", "cudaMemcpy() down", "d2h", 0.75, 3),
  at_gib("down_new", "to_host()", "d2h", 0.5, 8),
  do.call(rbind, lapply(rownames(ours), function(way) {
    target(paste("Worst time over CuPy's, 8 B to 8 GiB:", way), max(ratios[way, ]), at_most = 1.1)
  }))
)
