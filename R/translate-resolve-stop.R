# stop() and stopifnot(). An element that stops leaves the number of its message, and R raises that.

# `text` is the message. It `is_partial` if it has code in place of values from the element.
stop_message <- function(text, is_own = FALSE, is_partial = FALSE) {
  list(text = text, is_own = is_own, is_partial = is_partial)
}

# For where the device cannot go on, and gives no value rather than another than R's.
cannot_run <- function(expr, ...) {
  stop_message(paste0("Cannot run `", quoted_code(expr), "` on the device: ", ...))
}

stop_statement <- function(message, condition = constant_tree(FALSE)) {
  force(message)
  force(condition)
  effect_tree(function(fn) {
    holds <- lower(condition, fn)
    add_check(fn, "!is_logical_true({1}).value", holds, message)
  })
}

resolve_stop <- function(scope, expr, mode) {
  arguments <- call_arguments(expr)
  arguments[c("call.", "domain")] <- NULL
  parts <- lapply(arguments, message_part, scope)
  is_partial <- vapply(parts, is.null, NA)
  parts[is_partial] <- sprintf("<%s>", vapply(arguments[is_partial], quoted_code, ""))
  stop <- stop_statement(stop_message(paste(unlist(parts), collapse = ""), TRUE, any(is_partial)))
  # An argument may never be used, so the code after it must still run.
  if (scope$in_lazy_operand) {
    return(block_tree(list(stop, constant_tree(NA)), gives = TRUE))
  }
  scope$reachable <- FALSE
  scope$stops <- TRUE
  block_tree(list(stop, effect_tree(function(fn) add_statement(fn, "abandon"))), gives = FALSE)
}

# Its text, or NULL if that is not settled.
message_part <- function(expr, scope) {
  tree <- if (is.symbol(expr)) {
    alias_of(scope, as.character(expr))
  } else if (is.atomic(expr)) {
    settled_tree(expr)
  }
  if (is.atomic(tree[["value"]]) && !is.null(tree[["value"]])) as.character(tree$value)
}

resolve_stopifnot <- function(scope, expr, mode) {
  arguments <- call_arguments(expr)
  texts <- if (is.null(names(arguments))) character(length(arguments)) else names(arguments)
  if (any(texts %in% c("exprs", "exprObject", "local"))) refuse(expr, "give it each condition")
  check <- function(argument, text, tree) {
    is_vector <- is_array_tree(tree)
    if (!nzchar(text)) {
      text <- paste(quoted_code(argument), if (is_vector) "are not all TRUE" else "is not TRUE")
    }
    stop_statement(
      stop_message(text, TRUE), if (is_vector) fold_tree("all", list(tree), expr) else tree
    )
  }
  scope$in_check <- TRUE
  trees <- resolve_lazy_operands(arguments, scope, resolve_numbers)
  scope$in_check <- FALSE
  block_tree(Map(check, arguments, texts, trees), gives = FALSE)
}
