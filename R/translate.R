# Translates an R function of one element into C++ over the types of <cur/r/types.cuh>, in four
# passes:
#
#   resolve  R code -> a tree in which every name has its meaning. Makes all the refusals.
#   lower    that tree -> statements in the order that R runs them, over numbered nodes
#   infer    the types of the arguments -> the type of every node
#   emit     nodes and types -> C++
#
# A function is resolved and lowered once for each way that it is called, and inferred and emitted
# once for each set of argument types. translate_kernel() runs the passes.

# `length` is that of a local array, and `numbers` counts those in all of a kernel's local arrays.
# One whose length has no known bound gets `room` items.
translation_limits <- c(
  nesting = 100L, size = 20000L, parameters = 256L, length = 4096L, numbers = 32768L, room = 1024L
)

# One translation: what the function given to cuda_function() shares with all those that it calls.
# `arguments` are those of the call, or NULL before any. For `stage`, see
# translate-resolve-stages.R.
new_unit <- function(precision, arguments = list(), stage = "only") {
  list2env(parent = emptyenv(), list(
    precision = precision, arguments = arguments, stage = stage, takes_arguments = FALSE,
    nesting = 0L, size = 0L, loops = FALSE, draws = 0L, local_numbers = 0,
    helpers = utils::hashtab("address"), given_functions = utils::hashtab("address"),
    wrappers = utils::hashtab(), bindings = new_stack(), outside = new_stack(),
    captures = new_stack(), capture_of = utils::hashtab(), in_double = new_table(),
    tables = new_stack(), table_of = utils::hashtab(), passes_over_argument = FALSE,
    pins = new_stack(), pin_of = utils::hashtab(),
    messages = new_stack(), new_name = new_namer(), headers = character(),
    code = new_stack(character()), as_r_would = FALSE, draws_binomials = FALSE
  ))
}

quoted_code <- function(expr) {
  lines <- trimws(deparse(expr, width.cutoff = 70L, nlines = 2L, backtick = TRUE))
  if (length(lines) > 1L) paste(lines[[1L]], "...") else lines
}

refuse <- function(expr, ...) {
  text <- quoted_code(expr)
  cur_abort(
    "unsupported", paste0("Cannot run `", text, "` on the device: ", ..., "."),
    expression = text, reason = paste0(...)
  )
}

refuse_past_limit <- function(limit) {
  what <- switch(limit,
    nesting = "nests calls more than %d deep. Keep parts of long expressions in variables",
    size = "has more than %d calls, names and constants. Split it into several functions",
    parameters = "has more than %d arguments, captured numbers and results. Split it",
    numbers = "keeps more than %d numbers in local vectors. Reduce them where they are made"
  )
  what <- sprintf(what, translation_limits[[limit]])
  cur_abort("unsupported", paste0("This function, with those that it calls, ", what, "."))
}

add_to_size <- function(unit, count) {
  unit$size <- unit$size + count
  if (unit$size > translation_limits[["size"]]) refuse_past_limit("size")
}

# Measures level by level: anything recursive could exhaust the stack on what this is to refuse.
check_expression_limits <- function(level) {
  size <- 0
  for (depth in seq_len(translation_limits[["nesting"]])) {
    size <- size + length(level)
    level <- level[vapply(level, typeof, "") %in% c("language", "pairlist")]
    if (size + sum(lengths(level)) > translation_limits[["size"]]) refuse_past_limit("size")
    if (length(level) == 0L) {
      return(invisible())
    }
    level <- do.call(c, lapply(unname(level), as.list))
  }
  refuse_past_limit("nesting")
}
