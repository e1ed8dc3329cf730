# How long bench_bandwidth() takes on 8 GiB, beside the copying that it times.

reps <- 5
seconds <- system.time(result <- bench_bandwidth(2^33, reps))[["elapsed"]]
stopifnot(result$verified)
print(result)

rbind(
  target("Seconds for bench_bandwidth(2^33, 5)", seconds, at_most = 60),
  figure("  of which timed copying", reps * sum(result$median_s), "s")
)
