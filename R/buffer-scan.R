# cumsum(), cumprod(), cummin() and cummax() on buffers. The kernel is in <cur/r/scan-tiles.cuh>.

scan_buffer <- function(name, x) {
  info <- buffer_info(x)
  if (info$type %in% c("raw", "int64", "complex")) {
    cur_abort("unsupported", paste0(
      name, "() takes a logical, int, float or double buffer, not \"", info$type, "\". ",
      "Convert it first."
    ))
  }
  names <- input_attributes(x, "x")[["names"]]
  result <- run_scan(name, x, info$type)
  if (!is.null(names)) native(C_buffer_set_shape, result, list(attributes = list(names = names)))
  result
}

run_scan <- function(name, x, type) run_plan(C_plan_scan, name, list(x = x), scan_plan(name, type))

scan_plan <- function(name, from) {
  whole <- translated_type(from) != "real"
  to <- if (!whole) from else if (name == "cumprod") "double" else "int"
  can_overflow <- name == "cumsum" && to == "int"
  label <- paste0("r_", name)
  list(
    label = label, kind = "scan", width = 1L,
    roles = c("length", "per element", "scratch", "output"), types = c(NA, from, NA, to),
    source = c(
      "#include <cur/r/scan-tiles.cuh>",
      "using namespace cur::r;",
      sprintf(
        "__global__ void CUR_SCAN_BOUNDS %s(long long n, const %s* x, run* totals, %s* out) {",
        label, storage_type(from), storage_type(to)
      ),
      sprintf("  scan<%s, %s>(n, x, totals, out);", name, tolower(can_overflow)),
      "}"
    )
  )
}
