# Translates R expressions into C++ over the types of <cur/r/types.cuh>.
#
# A `unit` is one translation: the function given to cuda_function() and all that it calls.
# A `scope` is one of those functions at one set of argument types (translate-functions.R).
# Each expression is translated in a mode: for its "value", for its "effect", or as the "result" of
# its function. Statements go to the scope's current block; a value is returned.

translation_limits <- c(nesting = 100L, size = 20000L, parameters = 256L)

new_unit <- function(precision) {
  list2env(list(
    precision = precision,
    definitions = character(), instances = list(), active = list(), names = character(),
    captures = list(), bindings = list(), headers = "element", random = FALSE,
    loops = FALSE, nesting = 0L, size = 0L
  ))
}

refuse <- function(expr, ...) {
  lines <- trimws(deparse(expr, width.cutoff = 70L, nlines = 2L, backtick = TRUE))
  text <- if (length(lines) > 1L) paste(lines[[1L]], "...") else lines
  cur_abort(
    "unsupported", paste0("Cannot run `", text, "` on the device: ", ..., "."),
    expression = text
  )
}

refuse_past_limit <- function(limit) {
  what <- switch(limit,
    nesting = "nests calls more than %d deep. Keep parts of long expressions in variables",
    size = "has more than %d calls, names and constants. Split it into several functions",
    parameters = "has more than %d arguments, captured numbers and results. Split it"
  )
  what <- sprintf(what, translation_limits[[limit]])
  cur_abort("unsupported", paste0("This function, with those that it calls, ", what, "."))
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

translate <- function(scope, expr, mode = "value") {
  unit <- scope$unit
  unit$size <- unit$size + 1L
  unit$nesting <- unit$nesting + 1L
  if (unit$size > translation_limits[["size"]]) refuse_past_limit("size")
  if (unit$nesting > translation_limits[["nesting"]]) refuse_past_limit("nesting")

  value <- if (is.call(expr)) {
    call_translator(scope, expr)(scope, expr, mode)
  } else if (is.symbol(expr)) {
    read_variable(scope, expr)
  } else if (!is.na(type_of_scalar(expr))) {
    literal_value(expr)
  } else {
    refuse(expr, "only single numbers and logical values can be used")
  }
  unit$nesting <- unit$nesting - 1L
  deliver_value(scope, expr, value, mode)
}

deliver_value <- function(scope, expr, value, mode) {
  if (!is_reachable(scope)) {
    return(NULL)
  }
  if (mode == "effect") {
    if (!is.null(value) && !value$stable) emit(scope, sprintf("(void)(%s);", value$code))
    return(NULL)
  }
  if (is.null(value)) refuse(expr, "it gives NULL where a number is needed")
  if (mode == "result") {
    return(leave_function(scope, expr, list(value)))
  }
  value
}

translate_operand <- function(scope, expr) {
  value <- translate(scope, expr)
  if (is.null(value)) refuse(expr, "it jumps away where a value is needed")
  value
}

# C++ does not order operands, so each is pinned if a later one needed statements of its own.
translate_operands <- function(scope, exprs) {
  values <- places <- vector("list", length(exprs))
  statements <- integer(length(exprs))
  for (i in seq_along(exprs)) {
    values[[i]] <- translate_operand(scope, exprs[[i]])
    places[[i]] <- reserve_block(scope)
    statements[[i]] <- scope$statements
  }
  for (i in which(statements < scope$statements)) {
    values[[i]] <- pin_value(scope, values[[i]], places[[i]])
  }
  stats::setNames(values, names(exprs))
}

is_empty_argument <- function(exprs) {
  vapply(exprs, is.symbol, NA) & !nzchar(vapply(exprs, symbol_text, ""))
}

symbol_text <- function(x) if (is.symbol(x)) as.character(x) else ""

call_arguments <- function(expr, count = NULL) {
  arguments <- as.list(expr)[-1L]
  if (any(is_empty_argument(arguments))) refuse(expr, "an argument is empty")
  if ("..." %in% vapply(arguments, symbol_text, "")) refuse(expr, "name each argument, not `...`")
  if (!is.null(count) && !length(arguments) %in% count) {
    refuse(expr, "it has the wrong number of arguments")
  }
  arguments
}

# The arguments of a call under the names that R would give them.
match_arguments <- function(expr, definition) {
  call_arguments(expr)
  matched <- tryCatch(
    match.call(definition, expr, envir = emptyenv()),
    error = function(error) refuse(expr, conditionMessage(error))
  )
  as.list(matched)[-1L]
}

# R evaluates the arguments of a closure when, and if, they are used. Only for an expression that
# changes nothing is that the same as evaluating it first.
check_lazy_argument <- function(expr) {
  if (any(c("<-", "=", "for", "return", "break", "next") %in% all.names(expr))) {
    refuse(expr, "an argument cannot assign or jump. Do that before the call")
  }
}

# The function(scope, expr, mode) that translates this call.
call_translator <- function(scope, expr) {
  callee <- resolve_callee(scope, expr)
  if (is.function(callee)) {
    return(function(scope, expr, mode) translate_user_call(scope, expr, mode, callee))
  }
  switch(callee,
    "{" = translate_braces,
    "(" = ,
    invisible = function(scope, expr, mode) translate(scope, call_arguments(expr, 1L)[[1L]], mode),
    "<-" = ,
    "=" = translate_assignment,
    "if" = translate_if,
    ifelse = translate_ifelse,
    "&&" = function(scope, expr, mode) translate_short_circuit(scope, expr, "&"),
    "||" = function(scope, expr, mode) translate_short_circuit(scope, expr, "|"),
    "for" = translate_for,
    "while" = translate_while,
    "repeat" = translate_repeat,
    "break" = function(scope, expr, mode) translate_jump(scope, expr, "break"),
    "next" = function(scope, expr, mode) translate_jump(scope, expr, "continue"),
    "return" = function(scope, expr, mode) {
      translate(scope, call_arguments(expr, 1L)[[1L]], "result")
    },
    list = translate_list,
    "$" = ,
    "[" = ,
    "[[" = function(scope, expr, mode) capture_number(scope, expr),
    sum = ,
    mean = ,
    min = ,
    max = function(scope, expr, mode) translate_summary(scope, expr, mode, callee),
    function(scope, expr, mode) translate_builtin(scope, expr, callee)
  )
}

syntax_names <- c(
  "{", "(", "invisible", "<-", "=", "if", "ifelse", "&&", "||", "for", "while", "repeat", "break",
  "next", "return", "list", "$", "[", "[[", "sum", "mean", "min", "max",
  ":", "seq", "seq.int", "seq_len", "c"
)

translate_braces <- function(scope, expr, mode) {
  statements <- call_arguments(expr)
  for (statement in statements[-length(statements)]) {
    translate(scope, statement, "effect")
    if (!is_reachable(scope)) {
      return(NULL)
    }
  }
  if (length(statements) > 0L) translate(scope, statements[[length(statements)]], mode)
}

translate_assignment <- function(scope, expr, mode) {
  arguments <- call_arguments(expr, 2L)
  if (!is.symbol(arguments[[1L]])) refuse(expr, "only a plain variable can be assigned to")
  value <- translate(scope, arguments[[2L]])
  if (is.null(value)) {
    return(NULL)
  }
  assigned <- write_variable(scope, as.character(arguments[[1L]]), value)
  if (mode != "effect") assigned
}

translate_list <- function(scope, expr, mode) {
  if (mode != "result") refuse(expr, "a list can only be the function's result")
  arguments <- call_arguments(expr)
  if (length(arguments) == 0L) refuse(expr, "the result is empty")
  leave_function(scope, expr, translate_operands(scope, arguments), is_list = TRUE)
}

# sum(), mean(), min() and max(): over all elements when round the result; of several values, within
# one element.
translate_summary <- function(scope, expr, mode, name) {
  arguments <- call_arguments(expr)
  is_flag <- seq_along(arguments) %in% which(names(arguments) == "na.rm")
  if (sum(!is_flag) > 1L && name %in% c("min", "max")) {
    return(translate_builtin(scope, expr, name))
  }
  if (sum(!is_flag) != 1L || sum(is_flag) > 1L) refuse(expr, "give it one value, and `na.rm`")
  if (mode != "result" || !scope$outermost) {
    refuse(
      expr, "the function sees one element at a time, so ", name, "() can only enclose its whole ",
      "result. Compute this first, and pass it as an argument"
    )
  }
  na_rm <- if (any(is_flag)) translate_operand(scope, arguments[["na.rm"]])$constant else FALSE
  if (!isTRUE(na_rm) && !isFALSE(na_rm)) refuse(expr, "write `na.rm` as TRUE or FALSE")
  value <- translate_operand(scope, arguments[!is_flag][[1L]])
  leave_function(scope, expr, list(value), reduction = list(name = name, na_rm = na_rm))
}
