test_that("Ctrl-C stops the C++ compiler and what it started, and leaves no file behind", {
  for (target in c("process", "group")) {
    # Like g++, this does its work in a child.
    folder <- local_sources(slow.sh = 'touch "$TMPDIR/scratch"; sleep 60 & echo $! >"$0.pid"; wait')
    seen <- in_new_session(
      file.path(folder, "slow.sh"), target,
      env = c(CUR_DEVICE = "cpu", CUR_CACHE_DIR = file.path(folder, "cache")),
      fn = function(script, target) {
        source <- "__global__ void fill(int* x) { *x = 7; }"
        state <- asNamespace("cur")$compiler_state
        state$configured <- paste("/bin/sh", script)
        # callr makes this session the leader of a process group.
        system(sprintf(
          "(until [ -s %s.pid ]; do sleep 0.05; done; kill -INT %s%d) &",
          script, if (target == "group") "-" else "", Sys.getpid()
        ))
        before <- list.files(tempdir(), recursive = TRUE)
        start <- Sys.time()
        outcome <- tryCatch(cuda_kernel(source), interrupt = function(condition) "interrupt")
        seconds <- as.numeric(Sys.time() - start, units = "secs")
        files <- c(
          setdiff(list.files(tempdir(), recursive = TRUE), before),
          list.files(Sys.getenv("CUR_CACHE_DIR"))
        )
        state$configured <- NULL
        out <- int_cuda(1)
        cuda_kernel(source)(out, .n = 1)
        status <- file.path("/proc", readLines(paste0(script, ".pid")), "status")
        running <- file.exists(status) && !any(grepl("zombie", readLines(status)))
        list(outcome, seconds < 10, files, running, to_host(out))
      }
    )
    expect_identical(seen, list("interrupt", TRUE, character(), FALSE, 7L))
  }
})
