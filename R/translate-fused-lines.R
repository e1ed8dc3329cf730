# What each line of a fused program adds to its kernel: see translate-fused.R.

# Each takes the line's number and its other words, and gives any of:
#   parameters  of the kernel, in the order of the native side's arguments
#   code        C++ that finds indices and fills `x`
#   input       the type of the member of `x` that it fills, named
#   statement   R code that computes a value
#   result      R code for a result, and its `type`
fused_lines <- list(
  load = function(k, words) {
    fused_input(k, words[[1L]], sprintf("p%d[i%s]", k, words[[2L]]), "table", words[[1L]], "p")
  },
  constant = function(k, words) {
    value <- sprintf("narrowed<%s>(p%d)", storage_type(words[[1L]]), k)
    fused_input(k, words[[1L]], value, "scalar", "double", "p")
  },
  sequence = function(k, words) {
    value <- sprintf("first%1$d + step%1$d * i%2$s", k, words[[2L]])
    fused_input(k, words[[1L]], value, "scalar", "double", c("first", "step"))
  },
  view = function(k, words) {
    axes <- fused_axes(k, words, "stride")
    list(
      parameters = fused_parameter("scalar", "int64", c(paste0("offset", k), axes$parameters)),
      code = c(axes$code, sprintf(
        "const long long i%1$d = offset%1$d + %2$s;", k,
        paste(sprintf("at%1$s * stride%1$s", axes$names), collapse = " + ")
      ))
    )
  },
  block = function(k, words) {
    axes <- fused_axes(k, words, c("first", "count"))
    tests <- sprintf("at%1$s >= first%1$s && at%1$s - first%1$s < count%1$s", axes$names)
    within <- function(axis, rest) sprintf("at%1$s - first%1$s + count%1$s * (%2$s)", axis, rest)
    index <- Reduce(within, axes$names, "0", right = TRUE)
    list(
      parameters = fused_parameter("scalar", "int64", axes$parameters),
      input = stats::setNames("logical", paste0("v", k)),
      code = c(
        axes$code, sprintf("x.v%d = %s;", k, paste(tests, collapse = " && ")),
        sprintf("const long long i%1$d = x.v%1$d ? %2$s : 0;", k, index)
      )
    )
  },
  after = function(k, words) {
    list(
      parameters = fused_parameter("scalar", "int64", paste0("p", k)),
      code = sprintf("const long long i%1$d = i%2$s < p%1$d ? 0 : i%2$s - p%1$d;", k, words)
    )
  },
  choose = function(k, words) fused_lines$apply(k, c("ifelse", words)),
  apply = function(k, words) {
    value <- fused_call(words[[1L]], paste0("v", words[-1L]))
    list(statement = list(call("<-", as.name(paste0("v", k)), value)))
  },
  give = function(k, words) {
    cast <- switch(words[[1L]], logical = "as.logical", int = "as.integer", "as.double")
    list(type = words[[1L]], result = list(call(cast, as.name(paste0("v", words[[2L]])))))
  }
)

fused_input <- function(k, type, value, role, passed_as, stems) {
  list(
    parameters = fused_parameter(role, passed_as, paste0(stems, k)),
    input = stats::setNames(type, paste0("v", k)), code = sprintf("x.v%d = %s;", k, value)
  )
}

# Splits an index into a place `at` along each axis. Every axis has the parameters `stems`, and all
# but the last have an extent before those.
fused_axes <- function(k, words, stems) {
  names <- paste0(k, "_", seq_len(as.integer(words[[2L]])))
  last <- names[[length(names)]]
  inner <- names[-length(names)]
  list(
    names = names,
    parameters = c(outer(c("extent", "reciprocal", stems), inner, paste0), paste0(stems, last)),
    code = c(
      sprintf("long long at%s = i%s;", last, words[[1L]]),
      sprintf("const long long at%1$s = split(at%2$s, extent%1$s, reciprocal%1$s);", inner, last)
    )
  )
}

# Each takes the width, the results' types and the line's last words. It gives the kernel's last
# `parameters`, the `code` of its loop, and whether that `widens` the results to doubles.
fused_endings <- list(
  store = function(width, gives, words) {
    list(
      widens = FALSE, parameters = fused_parameter("output", gives, "out"),
      code = sprintf("store<%s>(n, load, compute, out);", width)
    )
  },
  store_across = function(width, gives, words) {
    list(
      widens = FALSE,
      parameters = rbind(
        fused_parameter("scalar", "int64", c("rows", "reciprocal")),
        fused_parameter("output", gives, "out")
      ),
      code = sprintf("store_across<%s>(n, load, compute, rows, reciprocal, out);", width)
    )
  },
  reduce = function(width, gives, words) {
    list(
      widens = TRUE, parameters = fused_parameter("scratch", NA, "summaries"),
      code = sprintf(
        "reduce<%s, cur::%s, %d>(n, load, compute, summaries);", width, words, length(gives)
      )
    )
  },
  margin = function(width, gives, words) {
    layout <- c(
      "length", "is_contiguous", "results_per_block", "splits", "is_merging", "elements", "na_rm"
    )
    list(
      widens = TRUE, header = "margins",
      parameters = rbind(
        fused_parameter("scalar", "int64", layout), fused_parameter("scratch", NA, "partials"),
        fused_parameter("output", words[[2L]], "out")
      ),
      code = sprintf(
        "reduce_margin<%s, statistic::%s>({n, %s}, load, compute, partials, out);",
        width, words[[1L]], toString(layout)
      )
    )
  }
)
