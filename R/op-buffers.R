# Base R's generics on buffers. Their default methods would see one opaque pointer, and many would
# give a wrong answer in silence, so these download the buffer and leave the rest to R.

#' @evalRd paste0("\\section{Functions that download}{These give R's own answer for ",
#'   "\\code{to_host(x)}: ", toString(sprintf("\\code{%s()}", downloading_generics())), ".}")
#' @name buffers
NULL

downloading_generics <- function() {
  names <- c(names(row_tables$cuda_device_memory), "as.data.frame")
  names[order(tolower(names), method = "radix")]
}

add_buffer_row <- function(...) add_row(..., doors = "method", class = "cuda_device_memory")

add_buffer_row(c(
  "all.equal", "anyDuplicated", "aperm", "as.array", "as.character", "as.complex", "as.Date",
  "as.list", "as.matrix", "as.POSIXct", "as.POSIXlt", "as.raw", "c", "cut", "diff", "duplicated",
  "is.unsorted", "na.omit", "nchar", "rep.int", "rep_len", "rev", "split", "summary", "t", "unique",
  "xtfrm", "Arg", "Conj", "Im", "Mod", "Re"
))

# A long buffer is sorted on the device, and only its median or quantiles come to the host. These
# rows need no compiler.
as_device_vector_does <- function(name) {
  function(x, ...) {
    need(is_buffer(x) && is_unclassed_numbers(x) && length(x) > few_elements, "it is short")
    row <- row_tables$cuda_vector[[name]]
    if_device_can(to_host(call_row(row, upload_vector(x), ...))) %||% decline("the device is full")
  }
}

add_buffer_row(c("sort", "median", "quantile"), as_device_vector_does, by_name = TRUE)

# ifelse() puts what rep() gives into a plain vector, where the bits of an integer64 mean nothing.
repeat_buffer <- function(x, ...) {
  is_for_ifelse <- is_integer64(x) && identical(r_function_of(current_attempt()$.caller), ifelse)
  need(is_for_ifelse, "cur has no kernel for it")
  rep(int64_exact_doubles(to_host(x), "ifelse()"), ...)
}

add_buffer_row("rep", repeat_buffer)
add_buffer_row(c("cbind", "rbind"), device_bind, by_name = TRUE)
