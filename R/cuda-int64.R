# 64-bit integers on the host. R has no such type: bit64's class "integer64" keeps the bits of each
# in a double, and a function that does not know the class takes those bits for a number.

is_integer64 <- function(x) {
  if (is_buffer(x)) "integer64" %in% buffer_attributes(x)[["class"]] else inherits(x, "integer64")
}

# An integer64 can reach a session, through readRDS(), before the methods that it needs.
load_bit64 <- function() isNamespaceLoaded("bit64") || requireNamespace("bit64", quietly = TRUE)

new_integer64 <- function(bits) {
  load_bit64()
  `class<-`(bits, "integer64")
}

# Every digit of an "int64" buffer, whether or not it was made from an integer64.
download_integer64 <- function(x, positions = NULL) {
  new_integer64(native(C_download, x, positions, TRUE))
}

# The bits of whole numbers, as int64.
int64_bits <- function(numbers) {
  buffer <- to_device(numbers, "int64")
  on.exit(cudaFree(buffer))
  native(C_download, buffer, NULL, TRUE)
}

# Each value as `high * 2^32 + low`, where `low` is not negative. `high` is NA for NA.
int64_halves <- function(x) {
  bytes <- writeBin(as.vector(unclass(x)), raw(), endian = "little")
  parts <- readBin(bytes, "integer", length(bytes) / 2, 2L, signed = FALSE, endian = "little")
  dim(parts) <- c(4L, length(parts) / 4)
  low <- parts[1L, ] + 2^16 * parts[2L, ]
  high <- parts[3L, ] + 2^16 * parts[4L, ] - 2^32 * (parts[4L, ] >= 2^15)
  list(high = replace(high, high == -2^31 & low == 0, NA), low = low)
}

# The nearest doubles.
int64_doubles <- function(x) {
  halves <- int64_halves(x)
  halves$high * 2^32 + halves$low
}

int64_is_rounded <- function(x) {
  halves <- int64_halves(x)
  (int64_doubles(x) - halves$high * 2^32 != halves$low) %in% TRUE
}

# The same numbers as doubles, with their layout, or else an error that blames `user`.
int64_exact_doubles <- function(x, user) {
  rounded <- which(int64_is_rounded(x))
  if (length(rounded) > 0L) refuse_rounding(user, int64_text(unclass(x)[rounded[[1L]]]))
  `attributes<-`(int64_doubles(x), attributes(x)[names(attributes(x)) %in% layout_attributes])
}

refuse_rounding <- function(user, number) {
  cur_abort("unsupported", paste0(
    user, " works in doubles, which do not hold every digit of ", number, ". ",
    "If rounding will do, divide the int64 values by 1 first."
  ))
}

int64_text <- function(x) {
  halves <- int64_halves(x)
  sign <- ifelse(halves$high < 0, -1, 1)
  # 2^32 is 4294 * 10^6 + 967296, and each of these products is exact.
  units <- sign * (halves$high * 967296 + halves$low)
  millions <- sign * halves$high * 4294 + units %/% 1e6
  digits <- sub("^0+(.)", "\\1", sprintf("%.0f%06.0f", abs(millions), abs(units %% 1e6)))
  ifelse(is.na(sign), "NA", paste0(ifelse(sign < 0, "-", ""), digits))
}

# Integers that sort and repeat as the values do.
int64_ranks <- function(x) {
  halves <- int64_halves(x)
  sorted <- order(halves$high, halves$low, na.last = NA)
  is_new <- c(TRUE, diff(halves$high[sorted]) != 0 | diff(halves$low[sorted]) != 0)
  ranks <- rep(NA_integer_, length(halves$high))
  ranks[sorted] <- cumsum(is_new)
  `attributes<-`(ranks, attributes(x)[names(attributes(x)) %in% layout_attributes])
}
