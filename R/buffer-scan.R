# cumsum(), cumprod(), cummin() and cummax() on buffers. The kernel is in <cur/r/scan.cuh>.

scan_kernels <- new.env(parent = emptyenv())

# The size of its `run`, of which each block keeps one.
scan_total_bytes <- 48

scan_buffer <- function(name, x) {
  info <- buffer_info(x)
  if (info$type %in% c("raw", "int64")) {
    cur_abort("unsupported", paste0(
      name, "() takes a logical, int, float or double buffer, not \"", info$type, "\". ",
      "Convert it first."
    ))
  }
  names <- input_attributes(x, "x")[["names"]]
  whole <- info$type %in% c("logical", "int")
  type <- if (!whole) info$type else if (name == "cumprod") "double" else "int"
  kernel <- scan_kernel(name, info$type, type)

  blocks <- min(max(ceiling(info$length / 4096), 1), 1024)
  totals <- native(C_buffer_beside, x, blocks * scan_total_bytes, "raw")
  result <- native(C_buffer_beside, x, info$length, type)
  threads <- if (info$device < 0L) 1L else 256L
  for (writing in if (blocks > 1) 0:1 else 1L) {
    arguments <- list(info$length, x, result, totals, writing)
    kernel_call(C_kernel_launch, kernel, arguments, NULL, blocks, threads, 0, NULL)
  }
  if (!is.null(names)) native(C_buffer_set_shape, result, list(attributes = list(names = names)))
  result
}

scan_kernel <- function(name, from, to) {
  key <- paste(name, from)
  if (is.null(scan_kernels[[key]])) {
    can_overflow <- name == "cumsum" && to == "int"
    scan_kernels[[key]] <- new_kernel(kernel_program(c(
      "#include <cur/r/scan.cuh>",
      sprintf('static_assert(sizeof(cur::r::run) == %d, "R allocates these");', scan_total_bytes),
      sprintf(
        "__global__ void r_%s(long long n, const %s* x, %s* out, void* totals, bool writing) {",
        name, storage_type(from), storage_type(to)
      ),
      sprintf("  using scanner = cur::r::scanner<cur::r::%s, %s>;", name, tolower(can_overflow)),
      "  scanner::pass(n, x, out, static_cast<cur::r::run*>(totals), writing);",
      "}"
    )))
  }
  scan_kernels[[key]]
}
