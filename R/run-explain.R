#' See what ran on the device, and why the rest did not
#'
#' Runs `code` as [with_cuda()] does, and gives a row for each of your calls that handled a long
#' vector. A call of a package's function has one row for all that it does.
#'
#' The device is waited for after each call, so the whole takes a little longer. Elementwise work
#' runs when its value is needed, and its time counts for the call that needs it. A first run also
#' has the time to start CUDA and to compile.
#'
#' @inheritParams with_cuda
#' @return A data frame, slowest first, whose attribute `value` is the value of `code`. Its
#'   attributes `elapsed` and `compiling` are the seconds of the whole run.
#' * `call`, and the `file` and `line` of its statement. Those are known for files that `code`
#'   gives to [source()], and wherever else R has kept the source.
#' * `where`: `"device"` or `"host"`, and for the host the `reason`. A package's function may run on
#'   both. It counts for the device if its compiled core ran there, and nothing long was downloaded.
#' * `calls`: how often it was made. A loop that is left to R counts as one call.
#' * `seconds`: its own time, without that of the other rows.
#' * `bytes`: what it moved to the device and from it.
#' @examples
#' kept <- options(cur.threshold = 1000)
#' explained <- cuda_explain({
#'   x <- runif(1e4)
#'   mean(runmed(x * 2, 5))
#' })
#' options(kept)
#' explained
#' plot(explained)
#' @export
cuda_explain <- function(code) {
  if (missing(code)) cur_abort("argument", "`code` is missing. Give the code that is to run.")
  outer <- begin_run(threshold_setting(), is_explained = TRUE)
  earlier <- .Call(C_explain_swap, NULL)
  kept <- options(keep.source = TRUE)
  on.exit({
    options(kept)
    if (is.null(records)) .Call(C_explain_swap, earlier)
    end_run(outer)
  })
  records <- NULL
  start <- c(clock(), native(C_compiling_seconds))
  value <- .External2(C_walk_argument)
  took <- c(clock(), native(C_compiling_seconds)) - start
  records <- .Call(C_explain_swap, earlier)
  rows <- explained_calls(as.list(records)[-1L])
  structure(rows, value = value, elapsed = took[[1L]], compiling = took[[2L]])
}

# These look at a vector, or pass it on, and read none of it.
idle_calls <- c(
  "length", "dim", "nrow", "ncol", "NROW", "NCOL", "names", "list", "invisible", "is.null", "class",
  "typeof", "is.numeric", "is.matrix", "inherits", "attr", "attributes", "is_cuda", "seq_along",
  "try", "tryCatch", "suppressWarnings", "suppressMessages", "withCallingHandlers", "system.time",
  "source", "local", "eval", "with", "with_cuda", "identity", "force", "structure"
)

explained_calls <- function(records) {
  rows <- do.call(rbind, lapply(records, explained_call)) %||%
    explained_call(list(quote(f()), NULL, NULL, rep(1, 9L)))[0L, ]
  rows <- rows[order(rows$seconds, decreasing = TRUE), ]
  row.names(rows) <- NULL
  is_too_little <- rows$reason %in% too_little
  if (any(is_too_little) && is.na(threshold_setting()) && (is_without_gpu() || !cuda_available())) {
    rows$reason[is_too_little] <- "no GPU is in use"
  }
  stamp_format(rows, "cuda_explanation")
}

# The figures are in the order of src/walk-explain.c.
explained_call <- function(record) {
  call <- record[[1L]]
  figures <- as.list(record[[4L]])
  names(figures) <- c(
    "seconds", "up", "down", "gains", "plain", "reasons", "loops", "routines", "calls"
  )
  name <- sub("^.*::", "", deparse(call[[1L]], nlines = 1L))
  if (name %in% idle_calls && figures$gains + figures$up + figures$down == 0) {
    return(NULL)
  }
  reason <- host_reason(name, record[[3L]], figures)
  srcref <- if (inherits(record[[2L]], "srcref")) record[[2L]]
  file <- attr(srcref, "srcfile")$filename
  data.frame(
    call = code_label(call), file = if (isTRUE(nzchar(file))) file else NA_character_,
    line = srcref[1L] %||% NA_integer_, where = if (is.na(reason)) "device" else "host",
    reason = reason, calls = figures$calls, seconds = figures$seconds,
    bytes = figures$up + figures$down
  )
}

host_reason <- function(name, given, figures) {
  is_row <- !is.null(row_tables$cuda_vector[[name]]$family) || figures$routines > 0
  has_read_long <- figures$down >= figures$calls * 4 * few_elements && figures$plain > 0
  if (figures$loops > 0) {
    "the loop works on single elements or short vectors"
  } else if (!is.null(given)) {
    given
  } else if (figures$gains > 0) {
    if (has_read_long && !is_row) "cur has no kernel for it" else NA_character_
  } else {
    usual_reason(name, is_row, figures$routines > 0)
  }
}

# For a call that did nothing on the device, and gave no reason.
usual_reason <- function(name, is_row, has_routine) {
  if (name %in% names(passages)) {
    "it calls a function on single elements or short vectors"
  } else if (name == "sample" || has_routine) {
    # R's own code calls sample.int() or a routine, and that gives any other reason itself.
    too_little
  } else if (is_row || name %in% c("<-", "=", "<<-")) {
    "it is not on plain numbers"
  } else {
    "cur has no kernel for it"
  }
}

# do.call() puts values in a call, and they are not spelled out.
code_label <- function(call) {
  lines <- deparse(as_written(call, emptyenv()), width.cutoff = 200L, nlines = 2L)
  paste0(lines[[1L]], if (length(lines) > 1L) " ...")
}
