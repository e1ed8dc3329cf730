#' Buffers
#'
#' A buffer is a typed array on a device, or in pinned host memory. It has reference semantics:
#' after `y <- x`, both names refer to the same memory; `to_device(x)` makes a copy. R lets no
#' package step into `class<-` and `attr<-`, so these act on the one shared object, as do functions
#' built on them, such as `I()`, `structure()` and `ts()`. Give those `to_host(x)`.
#'
#' `x[i]`, `x[i, j]`, `x[[i]]`, `head()` and `tail()` take the same indices as on an R vector, and
#' return R vectors. Only the chosen elements are downloaded, but an index that is a buffer is first
#' downloaded whole, and positions that are not one run are uploaded, at 8 bytes each.
#'
#' `x[i] <- value` and `x[[i]] <- value` change the buffer in place. Dates, times and factors take
#' values as they do in R, and numbers are converted as by [to_device()]. As in R, an index with NA
#' takes a single value, and skips those places. A buffer cannot grow or change its type.
#'
#' An assignment inside one of R's base or recommended packages is made on a copy. So `pmax()`,
#' `pmin()`, `replace()` and `ave()` return a new buffer and leave their argument alone, and
#' `is.na(x) <- i`, `diag(x) <- value` and `split(x, f) <- value` bind `x` to a new buffer. A
#' logical or int copy is widened if the value needs it. Give `pmax()` and `pmin()` only buffers of
#' one length; for a number, use `cuda_function(function(x) pmax(x, 0))`.
#'
#' `length()`, `dim()`, `names()`, `dimnames()` and `levels()` move nothing. They are fixed when the
#' buffer is made: to change one, change `to_host(x)` and upload that.
#'
#' [Arithmetic][buffer_arithmetic] and [reductions][buffer_reductions] run on the device. The
#' coercions and the functions listed below download the buffer and return R objects, as do those
#' built on them, such as `sapply()`, `apply()`, `order()` and `data.frame()`. For anything else,
#' call [to_host()] first, since R does not always look for a method:
#' * not after the first argument, so `c(0, x)` is a list, `sum(0, x)` fails, and
#'   `all.equal(1, x)` is never `TRUE`. `cbind()` and `rbind()` do look further, so `cbind(1, x)` is
#'   a matrix, unless an earlier argument has a method of its own;
#' * not in `match()` or `for`, which fail; in `sprintf()`, which sees one element; or for the names
#'   and dimensions of `ifelse()`;
#' * `identical()`, `typeof()`, `attributes()`, `is.numeric()` and `format()` describe the buffer
#'   itself, not its values.
#'
#' A buffer made from a `bit64::integer64` keeps every digit. A function that can answer only in
#' doubles, such as `as.vector()` or `cut()`, refuses a value that it would round; `as.double()`
#' rounds it, with a warning.
#'
#' A `"complex"` buffer is for transfers, indexing and kernels, where it suits `cuDoubleComplex*`
#' and `double2*`. Arithmetic and reductions on it are a `cur_unsupported_error`.
#'
#' A buffer does not survive [saveRDS()] or the trip to a worker. It can still be printed, but
#' using it is a `cur_handle_error`: save `to_host(x)` instead.
#'
#' @param x,object A buffer.
#' @param ... Indices for `[` and `[<-`; otherwise passed on or ignored.
#' @param drop,exact,n,mode As for R vectors.
#' @param value One value, or one for each element chosen.
#' @return As for R vectors.
#' @examples
#' x <- to_device(c(10, 20, 30, 40))
#' x[2:3] <- 0
#' x[-1]
#' tail(x, 1)
#' length(x)
#' str(x)
#' as.integer(x)
#' summary(x)
#' @aliases cuda_device_memory
#' @name buffers
NULL

#' @rdname buffers
#' @export
length.cuda_device_memory <- function(x) native(C_buffer_length, x)

#' @rdname buffers
#' @export
dim.cuda_device_memory <- function(x) buffer_attributes(x)[["dim"]]

#' @rdname buffers
#' @export
names.cuda_device_memory <- function(x) {
  if (length(dim(x)) == 1L) dimnames(x)[[1L]] else buffer_attributes(x)[["names"]]
}

#' @rdname buffers
#' @export
dimnames.cuda_device_memory <- function(x) buffer_attributes(x)[["dimnames"]]

#' @rdname buffers
#' @export
levels.cuda_device_memory <- function(x) buffer_attributes(x)[["levels"]]

#' @export
is.array.cuda_device_memory <- function(x) !is.null(dim(x))

#' @export
is.matrix.cuda_device_memory <- function(x) length(dim(x)) == 2L

# Setting these in place would let unname(x) and the like change their caller's buffer.
#' @evalNamespace sprintf('S3method("%s<-", cuda_device_memory, refuse_change)',
#'   c("dim", "dimnames", "length", "levels", "names"))
refuse_change <- function(x, value) {
  buffer_info(x)
  property <- sub("<-", "", .Generic, fixed = TRUE)
  if (!identical(value, match.fun(property)(x))) {
    cur_abort("unsupported", sprintf(
      "A buffer's `%s` cannot change. Set it on to_host(x), and upload that with to_device().",
      property
    ))
  }
  x
}

#' @rdname buffers
#' @export
format.cuda_device_memory <- function(x, ...) {
  info <- native(C_handle_info, x)
  if (is.na(info$type)) {
    return(sprintf("<cuda buffer: %s>", dead_states[[info$state]]))
  }
  size <- paste(format_count(if (is.null(dim(x))) info$length else dim(x)), collapse = " x ")
  place <- if (inherits(x, "cuda_host_memory")) "pinned for" else "on"
  where <- if (info$state == "live") {
    paste(format_bytes(info$bytes), place, format_device(info$device))
  } else {
    dead_states[[info$state]]
  }
  sprintf("<cuda buffer: %s[%s], %s>", info$type, size, where)
}

#' @rdname buffers
#' @export
print.cuda_device_memory <- function(x, ...) {
  cat(format(x), "\n", sep = "")
  if (native(C_handle_info, x)$state == "live" && length(x) > 0) {
    shown <- min(length(x), 10)
    # Values cannot be read during a capture, and a preview is no reason to fail.
    text <- tryCatch(element_text(x, seq_len(shown)), cur_capture_error = function(e) NULL)
    if (!is.null(text)) cat(text, if (length(x) > shown) "...", fill = TRUE)
  }
  invisible(x)
}

element_text <- function(x, positions) {
  class <- setdiff(buffer_attributes(x)[["class"]], "integer64")
  if (buffer_info(x)$type == "int64" && length(class) == 0L) {
    return(int64_text(native(C_download, x, positions, TRUE)))
  }
  format(suppressWarnings(x[positions]), trim = TRUE, justify = "none")
}

#' @rdname buffers
#' @importFrom utils str
#' @export
str.cuda_device_memory <- function(object, ...) cat(" ", format(object), "\n", sep = "")

#' @rdname buffers
#' @export
as.vector.cuda_device_memory <- function(x, mode = "any") {
  if (!is_integer64(x)) {
    return(as.vector(to_host(x), mode))
  }
  switch(mode,
    character = as.character(x),
    list = as.list(x),
    as.vector(int64_exact_doubles(to_host(x), "as.vector()"), mode)
  )
}

#' @rdname buffers
#' @export
as.double.cuda_device_memory <- function(x, ...) as.double(coercible_values(x), ...)

#' @rdname buffers
#' @export
as.integer.cuda_device_memory <- function(x, ...) as.integer(coercible_values(x), ...)

#' @rdname buffers
#' @export
as.logical.cuda_device_memory <- function(x, ...) as.logical(coercible_values(x), ...)

# Floats and int64 are converted here, as their bits mean nothing unless float or bit64 is loaded.
coercible_values <- function(x) {
  if (isTRUE(native(C_buffer_shape, x)$bits)) native(C_download, x, NULL, FALSE) else to_host(x)
}
