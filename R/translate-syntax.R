# Reading R code as it is written, before any name has a meaning.

symbol_text <- function(x) if (is.symbol(x)) as.character(x) else ""

is_empty_argument <- function(exprs) {
  vapply(exprs, is.symbol, NA) & !nzchar(vapply(exprs, symbol_text, ""))
}

is_qualified <- function(head) {
  is.call(head) && symbol_text(head[[1L]]) == "::" && length(head) == 3L
}

# The name that a call is made by, without its package.
called_name <- function(expr) {
  head <- expr[[1L]]
  symbol_text(if (is_qualified(head)) head[[3L]] else head)
}

call_arguments <- function(expr, count = NULL) {
  arguments <- as.list(expr)[-1L]
  symbols <- vapply(arguments[vapply(arguments, is.symbol, NA)], as.character, "")
  if (!all(nzchar(symbols))) refuse(expr, "an argument is empty")
  if (any(symbols == "...")) refuse(expr, "name each argument, not `...`")
  if (!is.null(count) && !any(length(arguments) == count)) {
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

is_na_rm <- function(arguments) seq_along(arguments) %in% which(names(arguments) == "na.rm")

# The names that evaluating `expr` can look up: those of variables and, with `calls`, of functions.
used_names <- function(expr, calls = TRUE) {
  names <- new_stack(character())
  level <- list(expr)
  while (length(level) > 0L) {
    names$push(vapply(level, symbol_text, ""))
    level <- do.call(c, lapply(unname(level[vapply(level, is.call, NA)]), function(call) {
      parts <- as.list(call)[-1L]
      if (called_name(call) == "$") parts <- utils::head(parts, 1L)
      if (called_name(call) == "::") parts <- NULL
      if (calls || is.call(call[[1L]])) c(call[[1L]], parts) else parts
    }))
  }
  setdiff(names$above(), "")
}

assigning_and_jumping <- c("<-", "=", "for", "return", "break", "next")

# The calls whose code runs in a function of its own.
own_scopes <- c("function", "replicate")

# Whether an expression uses any of these functions, apart from inside a function of its own.
calls_any <- function(expr, names) {
  if (!any(all.names(expr) %in% names)) {
    return(FALSE)
  }
  if (!is.call(expr)) {
    return(TRUE)
  }
  !called_name(expr) %in% own_scopes && any(vapply(as.list(expr), calls_any, NA, names))
}

# The name of the variable that a call assigns to, or to part of.
assigned_variable <- function(expr) {
  target <- if (called_name(expr) %in% c("<-", "=", "for") && length(expr) > 1L) expr[2L]
  while (is.call(target[[1L]]) && length(target[[1L]]) > 1L) target <- target[[1L]][2L]
  symbol_text(target[[1L]])
}

# That name for each assignment in an expression.
assigned_variables <- function(expr) {
  if (!is.call(expr) || called_name(expr) %in% own_scopes) {
    return(character())
  }
  parts <- as.list(expr)
  targets <- c(
    assigned_variable(expr), lapply(parts[vapply(parts, is.call, NA)], assigned_variables)
  )
  Filter(nzchar, unlist(targets, use.names = FALSE))
}

# The names that an expression assigns to, anywhere. The hash table `known` keeps the answer for
# each call, so that a loop is not read again for every loop round it.
assigned_names <- function(expr, known) {
  if (!is.call(expr) || called_name(expr) %in% own_scopes) {
    return(character())
  }
  if (is.null(known[[expr]])) {
    parts <- as.list(expr)
    inner <- lapply(parts[vapply(parts, is.call, NA)], assigned_names, known)
    names <- as.character(c(assigned_variable(expr), unlist(inner)))
    known[[expr]] <- unique(names[nzchar(names)])
  }
  known[[expr]]
}

body_statements <- function(body) {
  if (is.call(body) && called_name(body) == "{") as.list(body)[-1L] else list(body)
}

is_plain_assignment <- function(expr) {
  is.call(expr) && called_name(expr) %in% c("<-", "=") && length(expr) == 3L &&
    is.symbol(expr[[2L]])
}

# The names that code may read before it has assigned to them.
free_names <- function(expr) {
  if (!is.call(expr) || !any(all.names(expr) %in% c("<-", "=", "for", "function"))) {
    return(used_names(expr))
  }
  among <- function(parts) unique(unlist(lapply(Filter(is.language, parts), free_names)))
  parts <- as.list(expr)
  name <- called_name(expr)
  if (is_plain_assignment(expr)) {
    among(parts[3L])
  } else if (name == "function") {
    setdiff(among(c(as.list(expr[[2L]]), parts[3L])), names(expr[[2L]]))
  } else if (name == "for") {
    union(among(parts[3L]), setdiff(among(parts[4L]), assigned_variable(expr)))
  } else if (name == "{") {
    Reduce(right = TRUE, x = parts[-1L], init = character(), f = function(statement, later) {
      assigned <- if (is_plain_assignment(statement)) assigned_variable(statement)
      union(free_names(statement), setdiff(later, assigned))
    })
  } else {
    among(parts)
  }
}

# The formals of a function whose parameters have these names, and no defaults.
required_parameters <- function(names) {
  stats::setNames(rep(as.list(formals(identity)), length(names)), names)
}
