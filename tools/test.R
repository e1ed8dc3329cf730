# Runs the suite against the installed cur, and counts whole tests, not expectations. Each file has
# a process of its own.
#
#   Rscript tools/test.R [FILTER]
#
# CUR_TEST_PROCESSES is how many run at once: by default one for each core, and at most 8.
# CUR_TEST_CACHE_DIR is where they keep compiled kernels: by default a temporary folder.

# These start first, so that no core is left waiting at the end.
slowest <- c(
  "transfer", "help-pages", "vector-differential", "distributions-calls", "drivers",
  "function-formulas", "arithmetic", "translate-generators", "function-values", "vector-sort"
)

# These time the machine, or read how busy it is, so nothing else may run beside them.
need_the_machine <- c("interrupts", "kernel-interrupt", "smi")

# These fill a card, time it, or read how much of its memory is free.
need_the_card <- c(
  "bench-cluster", "benchmarks", "black-scholes", "cuda-backend", "node-check", "old-cur",
  "pressure", "timing", "vector-product-sizes"
)

test_file_path <- function(name) sprintf("tests/testthat/test-%s.R", name)

# Runs in a new process, and gives a row for each test.
run_file <- function(path) {
  reporter <- testthat::SummaryReporter$new(show_praise = FALSE, max_reports = Inf)
  results <- testthat::test_file(path, reporter, package = "cur", load_package = "installed")
  tests <- lapply(results, `[[`, "results")
  # A skip between tests ends the file, and only the reporter hears of it.
  recorded <- lapply(unlist(tests, recursive = FALSE), conditionMessage)
  between <- Filter(function(x) !conditionMessage(x) %in% recorded, reporter$skips$as_list())
  outcomes <- lapply(c(tests, lapply(between, list)), function(expectations) {
    of_kind <- function(...) Filter(function(x) inherits(x, c(...)), expectations)
    failed <- length(of_kind("expectation_failure", "expectation_error")) > 0
    skips <- of_kind("expectation_skip")
    data.frame(
      status = if (failed) "failed" else if (length(skips) > 0) "skipped" else "passed",
      reason = if (length(skips) > 0) sub("^Reason: ", "", conditionMessage(skips[[1]])) else "",
      warned = length(of_kind("expectation_warning")) > 0
    )
  })
  do.call(rbind, outcomes)
}

start_file <- function(name) {
  log <- tempfile()
  process <- callr::r_bg(
    run_file, list(test_file_path(name)),
    stdout = log, stderr = "2>&1", env = character(), user_profile = FALSE
  )
  list(name = name, process = process, log = log)
}

# Prints a line for the file, and all that it wrote if anything went wrong.
finish_file <- function(run) {
  seconds <- as.double(Sys.time() - run$process$get_start_time(), units = "secs")
  tests <- tryCatch(run$process$get_result(), error = conditionMessage)
  ending <- NULL
  status <- run$process$get_exit_status()
  if (!is.data.frame(tests) || !identical(status, 0L)) {
    ending <- sprintf("The file crashed or ran no test (exit status %d).", status)
    if (is.character(tests)) ending <- c(ending, tests)
    tests <- data.frame(status = "failed", reason = "", warned = FALSE)
  }
  cat(sprintf("%6.1f s  %-24s %s\n", seconds, run$name, tally(tests)))
  if (any(tests$status == "failed" | tests$warned)) {
    writeLines(c(readLines(run$log, warn = FALSE), ending, ""))
  }
  flush(stdout())
  cbind(file = run$name, tests)
}

tally <- function(tests) {
  statuses <- c("passed", "failed", "skipped")
  toString(paste(table(factor(tests$status, statuses)), statuses))
}

run_files <- function(waiting, processes) {
  running <- list()
  tests <- NULL
  while (length(waiting) + length(running) > 0) {
    while (length(waiting) > 0 && length(running) < processes) {
      running <- c(running, list(start_file(waiting[[1]])))
      waiting <- waiting[-1]
    }
    Sys.sleep(0.05)
    is_done <- !vapply(running, function(run) run$process$is_alive(), NA)
    for (run in running[is_done]) tests <- rbind(tests, finish_file(run))
    running <- running[!is_done]
  }
  tests
}

process_count <- function() {
  cores <- as.integer(system2("nproc", stdout = TRUE))
  count <- strtoi(Sys.getenv("CUR_TEST_PROCESSES", min(cores, 8L)), 10L)
  if (!isTRUE(count >= 1)) stop("CUR_TEST_PROCESSES must be a whole number, 1 or more.")
  count
}

chosen_files <- function(filter) {
  names <- sub("^test-(.*)[.]R$", "\\1", list.files("tests/testthat", "^test-.*[.]R$"))
  unknown <- setdiff(c(slowest, need_the_machine, need_the_card), names)
  if (length(unknown) > 0) stop("tools/test.R lists files that are not there: ", toString(unknown))
  names <- grep(filter, names, value = TRUE)
  if (length(names) == 0) stop("No test file matches ", filter)
  names[order(match(names, slowest), -file.size(test_file_path(names)))]
}

Sys.setenv(
  NOT_CRAN = "true",
  CUR_TEST_CACHE_DIR = Sys.getenv("CUR_TEST_CACHE_DIR", file.path(tempdir(), "kernel-cache"))
)
files <- chosen_files(c(commandArgs(trailingOnly = TRUE), "")[[1]])
# Another process asks, so that this one holds nothing on the card.
on_gpu <- callr::r(function() suppressMessages(cur::cudaGetDevice()) >= 0L)
is_alone <- files %in% c(need_the_machine, if (on_gpu) need_the_card)
tests <- rbind(run_files(files[!is_alone], process_count()), run_files(files[is_alone], 1L))

skips <- table(with(tests, paste0(file, ": ", reason)[status == "skipped"]))
if (length(skips) > 0) writeLines(c("", "Skipped:", sprintf("  %s (%d)", names(skips), skips)))
failed <- unique(tests$file[tests$status == "failed"])
if (length(failed) > 0) writeLines(c("", paste("Failures in:", toString(failed))))
writeLines(c("", tally(tests)))
quit(status = length(failed) > 0 || !any(tests$status == "passed"))
