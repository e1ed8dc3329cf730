# Numbers stay numbers in results. Units appear only here, when they are shown. The comma groups
# thousands, so the decimal mark is a point whatever `OutDec` says.

format_count <- function(x) {
  format(x, big.mark = ",", decimal.mark = ".", digits = 15L, scientific = FALSE, trim = TRUE)
}

format_scaled <- function(x, base, units, powers) {
  power <- pmin(pmax(floor(log(abs(x), base) + 1e-9), min(powers)), max(powers))
  value <- trimws(formatC(x / base^power, digits = 3, format = "fg", decimal.mark = "."))
  ifelse(is.na(x), "NA", paste(value, units[match(power, powers)]))
}

format_bytes <- function(x) format_scaled(x, 1024, c("B", "KiB", "MiB", "GiB", "TiB"), 0:4)

format_seconds <- function(x) format_scaled(x, 1000, c("ns", "us", "ms", "s"), -3:0)

format_device <- function(device) ifelse(device < 0, "the CPU device", paste("device", device))

# As deparse1(), which would write `theta[2]` as `theta[2e+00]` under a negative `scipen`.
format_code <- function(expr) {
  kept <- options(scipen = 0L)
  on.exit(options(kept))
  deparse1(expr, collapse = "")
}

format_cuda_version <- function(version) {
  sprintf("CUDA %d.%d", version %/% 1000L, version %% 1000L %/% 10L)
}

trim_long_lines <- function(lines) {
  ifelse(nchar(lines) > 500L, paste(substr(lines, 1L, 500L), "..."), lines)
}
