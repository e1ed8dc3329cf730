# What the three benchmarks share.

origin_columns <- c("host", "device", "driver")

# Where a figure comes from. `device` is text, so that a CPU's figure cannot pass for a GPU's.
bench_origin <- function() {
  properties <- cudaGetDeviceProperties()
  on_gpu <- properties$device >= 0L
  data.frame(
    host = Sys.info()[["nodename"]],
    device = device_label(properties$device, properties$name),
    driver = if (on_gpu) driver_label() else "none"
  )
}

device_label <- function(device, name) ifelse(device >= 0L, paste0(device, ": ", name), name)

# Such as "580.82.07 (CUDA 13.0)", or "CUDA 13.0" where the release is not known.
driver_label <- function() {
  cuda <- format_cuda_version(native(C_driver_state)$version)
  release <- driver_release()
  if (is.na(release)) cuda else sprintf("%s (%s)", release, cuda)
}

new_benchmark <- function(rows, class) {
  stamp_format(data.frame(bench_origin(), rows, row.names = NULL), class)
}

# The rows that `measure(case, done)` gives for each of `cases`, under a progress bar. A case passes
# the rows of each of its `steps` through `done()`.
measure_each <- function(cases, name, measure, steps = 1) {
  bar <- cli::cli_progress_bar(name, total = length(cases) * steps)
  done <- function(rows) {
    force(rows)
    cli::cli_progress_update(id = bar)
    rows
  }
  do.call(rbind, lapply(cases, measure, done))
}

describe_origin <- function(rows) {
  driver <- if (!rows$driver[[1L]] %in% c("none", NA)) paste0(", driver ", rows$driver[[1L]])
  device <- sub("^([0-9]+:)", "device \\1", rows$device[[1L]])
  paste0(device, " on ", rows$host[[1L]], driver)
}

# Prints a heading and then `show(rows)` for each card in a benchmark.
print_by_origin <- function(x, title, show) {
  for (rows in split_by(x, origin_columns)) {
    cat(title, ", ", describe_origin(rows), "\n", sep = "")
    show(rows)
    if (any(!rows$verified, na.rm = TRUE)) cat("NOT VERIFIED: some results above were wrong.\n")
  }
  invisible(x)
}

plot_title <- function(x) {
  origins <- split_by(x, origin_columns)
  if (length(origins) == 1L) describe_origin(x) else paste(length(origins), "devices")
}

host_memory_available <- function() {
  available <- grep("^MemAvailable", readLines("/proc/meminfo"), value = TRUE)
  if (length(available) == 1L) as.numeric(gsub("\\D", "", available)) * 1024 else Inf
}

# How much a benchmark may take of the device, and of the host. The CPU device's is the host's.
bench_room <- function() {
  host <- min(cudaGetDeviceProperties("cpu")$totalGlobalMem, host_memory_available() / 2)
  device <- 0.9 * cudaMemGetInfo()$free
  if (cudaGetDevice() < 0L) {
    host <- host / 2
    device <- min(device, host)
  }
  list(device = device, host = host)
}

# Refuses, before anything is allocated, a size that needs more bytes than there are.
check_bench_memory <- function(name, device, host) {
  needed <- c(device = device, host = host + if (cudaGetDevice() < 0L) device else 0)
  there <- c(device = cudaMemGetInfo()$total, host = host_memory_available())
  for (place in names(which(needed > there))) {
    cur_abort("memory", sprintf(
      "The largest `%s` needs %s on the %s, which has %s. Measure a smaller size.",
      name, format_bytes(needed[[place]]), place, format_bytes(there[[place]])
    ), requested = needed[[place]])
  }
}

# Refuses a run that would take hours. `what` is the product that `amount` stands for.
check_bench_work <- function(amount, most, what) {
  if (amount > most) {
    cur_abort("argument", sprintf(
      "%s is %s, and may be at most %s. Ask for less.",
      what, format_count(amount), format_count(most)
    ))
  }
}
