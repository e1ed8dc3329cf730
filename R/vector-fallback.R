# Falling back: R reads a device vector's elements, through src/vector.c, and does the work itself.

# As FEW_ELEMENTS there.
few_elements <- 10000

fallback_state <- list2env(list(is_disturbed = FALSE), parent = emptyenv())

# A fallback's operands, and its result, as plain R. A method with no kernel for its arguments ends
# in `fetched(NextMethod())`.
fetched <- function(x) plain_copy(x, is_fallback = TRUE) %||% x

# Called from the middle of any C code of R's. `range` is the elements to skip and to read.
read_for_r <- function(handle, range) {
  if (range[[2L]] > few_elements) report_fallback(handle, sys.nframe() - 1L)
  withCallingHandlers(
    native(C_vector_download, handle, range[[1L]], range[[2L]]),
    cur_memory_error = explain_no_collection
  )
}

explain_no_collection <- function(error) {
  error$message <- paste(
    error$message, "R cannot free unused vectors in the middle of this call, so it may help to",
    "call gc() or cuda_eval() first."
  )
  stop(error)
}

fallback_policy <- function() {
  policies <- c("allow", "message", "error")
  # Pasting these names would disturb R's C code: see resume_disturbed_call().
  chosen <- setting(option = "cur.fallback", variable = "CUR_FALLBACK") %||% "allow"
  found <- if (is.character(chosen) && length(chosen) == 1L) pmatch(tolower(chosen), policies)
  if (!isTRUE(found > 0L)) {
    cur_abort("argument", '`cur.fallback` (CUR_FALLBACK) must be "allow", "message" or "error".')
  }
  policies[[found]]
}

report_fallback <- function(handle, frame) {
  policy <- fallback_policy()
  is_printing <- function(env) identical(env[[".Generic"]], "print")
  if (policy == "allow" || any(vapply(sys.frames(), is_printing, NA))) {
    return()
  }
  fallback_state$is_disturbed <- TRUE
  info <- native(C_vector_info, handle)
  bytes <- info$length * if (info$storage == "double") 8 else 4
  text <- sprintf(
    "%s has no kernel, so it downloads %s bytes to run in R.",
    describe_caller(frame), format_count(bytes)
  )
  if (policy == "message") {
    return(cur_inform(text))
  }
  remedy <- 'Call to_host() first, or set `options(cur.fallback = "allow")`.'
  cur_abort("unsupported", paste(text, remedy), bytes = bytes)
}

# The call by which the user's code entered the package code that is running in `frame`.
describe_caller <- function(frame) {
  parents <- sys.parents()
  is_packaged <- function(frame) isNamespace(environment(sys.function(frame)) %||% baseenv())
  if (frame == 0L) {
    return("An operation")
  }
  is_named <- is_packaged(frame)
  while (is_named && parents[[frame]] %in% seq_len(frame - 1L) && is_packaged(parents[[frame]])) {
    frame <- parents[[frame]]
  }
  call <- sys.call(frame)
  if (is.name(call[[1L]])) call[[1L]] <- as.name(sub("(.)[.]cuda_vector$", "\\1", call[[1L]]))
  code <- strtrim(deparse(call, nlines = 1L), 60L)
  sprintf(if (is_named) "`%s`" else "An operation in `%s`", code)
}

# Some of R's functions keep their state in C globals, which a compilation or a message overwrites.
# sprintf() and format() then start again, and now find the elements on the host. The rest get back
# their number of digits, which is 15 wherever R turns numbers into text that it keeps.
resume_disturbed_call <- function() {
  was_disturbed <- fallback_state$is_disturbed
  fallback_state$is_disturbed <- FALSE
  frame <- sys.nframe() - 1L
  if (!was_disturbed) {
    return()
  }
  # format() does its work in an argument of prettyNum().
  if (frame > 0L && identical(sys.function(frame), prettyNum)) frame <- sys.parents()[[frame]]
  caller <- if (frame > 0L) sys.function(frame)
  is_one_of <- function(...) any(vapply(list(...), identical, NA, caller))
  if (is_one_of(sprintf, format.default)) {
    do.call(return, list(eval(body(caller), sys.frame(frame))), envir = sys.frame(frame))
  }
  is_shown <- is_one_of(print.default, cat, prmatrix, format.info)
  set_printing_digits(if (is_shown) sys.frame(frame)[["digits"]] else 15L)
}

# A side effect of format.info(), which lasts until R next starts to print.
set_printing_digits <- function(digits) format.info(1, digits)

# Generics whose default methods would take the mark for a class of the user's.
#' @evalNamespace sprintf("S3method(%s, cuda_vector, vector_method)", vector_generics)
#' @importFrom graphics barplot
#' @importFrom stats diffinv
#' @importFrom utils str
vector_generics <- c(
  "all.equal", "anyDuplicated", "as.character", "as.list", "barplot", "cut", "diffinv",
  "duplicated", "format", "is.unsorted", "median", "mtfrm", "quantile", "rowsum", "sort", "str",
  "summary", "unique", "xtfrm"
)

# The device's side of those that have one. It gives NULL to leave the call to R.
generic_on_device <- function(generic) {
  switch(generic,
    anyDuplicated = device_any_duplicated, cut = device_cut, duplicated = device_duplicated,
    is.unsorted = device_is_unsorted, median = device_median, quantile = device_quantile,
    rowsum = device_rowsum, sort = device_sort, summary = device_quartiles,
    unique = device_unique,
    function(...) NULL
  )
}

vector_method <- function(...) {
  result <- if (is_cuda(..1)) generic_on_device(.Generic)(...)
  if (!is.null(result)) {
    return(result)
  }
  has_method <- function(class) !is.null(utils::getS3method(.Generic, class, optional = TRUE))
  # A method of the vector's own has run, and passed it on.
  if (any(vapply(own_class(..1), has_method, NA))) {
    return(fetched(NextMethod()))
  }
  call_on_host(.Generic, lapply(list(...), fetched))
}

# These add the numbers to an origin. Before version 4.3, R cannot choose a method for that sum.
#' @evalNamespace sprintf("S3method(as.%s, cuda_vector, vector_as_time)",
#'   c("Date", "POSIXct", "POSIXlt"))
vector_as_time <- function(x, ...) {
  if (is.null(own_class(x))) call_on_host(.Generic, list(fetched(x), ...)) else NextMethod()
}

#' @export
print.cuda_vector <- function(x, ...) {
  print.default(to_host(x), ...)
  invisible(x)
}
