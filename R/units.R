# Numbers stay numbers in results. Units appear only here, when they are shown.

format_count <- function(x) format(x, big.mark = ",", scientific = FALSE, trim = TRUE)

format_scaled <- function(x, base, units, powers) {
  power <- pmin(pmax(floor(log(abs(x), base) + 1e-9), min(powers)), max(powers))
  value <- trimws(formatC(x / base^power, digits = 3, format = "fg"))
  ifelse(is.na(x), "NA", paste(value, units[match(power, powers)]))
}

format_bytes <- function(x) format_scaled(x, 1024, c("B", "KiB", "MiB", "GiB", "TiB"), 0:4)

format_seconds <- function(x) format_scaled(x, 1000, c("ns", "us", "ms", "s"), -3:0)

format_device <- function(device) ifelse(device < 0, "the CPU device", paste("device", device))
