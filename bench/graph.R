# bench_graph() beside the same measurement in CUDA C.

in_c <- peer("graph.cu")
ours <- summary(bench_graph())
again <- summary(bench_graph())
stopifnot(ours$verified)

rbind(
  figure("128 instances of 128 kernels", ours$bytes / 2^20, "MiB"),
  figure("  a node", ours$kib_per_node, "KiB"),
  figure("  in CUDA C", in_c[["bytes"]] / 2^20, "MiB"),
  target("  MiB apart", abs(ours$bytes - in_c[["bytes"]]) / 2^20, at_most = 4),
  figure("Kept by the driver after clean-up", ours$retained_bytes / 2^20, "MiB"),
  figure("  in CUDA C", in_c[["retained"]] / 2^20, "MiB"),
  target("MiB leaked", ours$leaked_bytes / 2^20, at_most = 0),
  target("MiB apart in a second run", abs(again$bytes - in_c[["bytes"]]) / 2^20, at_most = 4)
)
