# Loops, and the sequences that `for` can run over.

translate_jump <- function(scope, expr, keyword) {
  if (is.null(scope$loop)) refuse(expr, "it is not inside a loop")
  scope$loop[[keyword]] <- c(scope$loop[[keyword]], list(end_path(scope)))
  emit(scope, paste0(keyword, ";"))
  scope$types <- NULL
  NULL
}

# Translates a loop, again and again until no variable is wider at its end than at its start.
# `pass` translates one pass and returns the loop's opening line. `ends` says where the loop can end
# other than at a `break`: "before" any pass, only "after" one, or "never".
translate_loop <- function(scope, expr, pass, ends) {
  scope$loops <- scope$unit$loops <- TRUE
  entry <- end_path(scope)
  outer <- mget(c("block", "loop", "exits"), scope)
  start <- entry$types
  start[setdiff(assigned_names(expr), names(start))] <- "unset"
  repeat {
    body <- scope$block <- new_block(indent = TRUE)
    scope$types <- start
    scope$loop <- list()
    scope$exits <- outer$exits
    opening <- pass()
    breaks <- scope$loop[["break"]]
    paths <- c(breaks, scope$loop[["continue"]], if (is_reachable(scope)) list(end_path(scope)))
    widest <- merge_types(c(list(list(types = start)), paths), partial = TRUE)
    widened <- replace(widest[names(start)], unlist(start) == "unset", "unset")
    if (identical(unlist(widened), unlist(start))) break
    start <- widened
  }
  convert_paths(scope, list(entry), start)
  convert_paths(scope, paths, widest)
  scope$block <- outer$block
  scope$loop <- outer$loop
  emit(scope, opening, body, "}")

  leaving <- switch(ends, before = list(list(types = start)), after = paths, never = breaks)
  scope$types <- if (length(leaving) > 0L) {
    after <- merge_types(leaving)
    set <- names(after)[unlist(after) != "unset"]
    replace(after, set, widest[set])
  }
  NULL
}

# An element that has failed leaves these loops, as nothing else is sure to end them.
translate_repeat <- function(scope, expr, mode, body = call_arguments(expr, 1L)[[1L]]) {
  pass <- function() {
    translate_body(scope, body)
    "while (e.ok()) {"
  }
  translate_loop(scope, expr, pass, ends = "never")
}

translate_while <- function(scope, expr, mode) {
  parts <- call_arguments(expr, 2L)
  if (isTRUE(parts[[1L]])) {
    return(translate_repeat(scope, expr, mode, parts[[2L]]))
  }
  pass <- function() {
    statements <- scope$statements
    condition <- translate_condition(scope, parts[[1L]])
    if (scope$statements == statements) {
      opening <- sprintf("while (%s && e.ok()) {", condition)
    } else {
      opening <- "while (e.ok()) {"
      leave <- function() translate_jump(scope, expr, "break")
      translate_arms(scope, paste0("!", condition), list(leave, NULL), "effect")
    }
    translate_body(scope, parts[[2L]])
    opening
  }
  assigns <- length(assigned_names(parts[[1L]])) > 0L
  translate_loop(scope, expr, pass, ends = if (assigns) "never" else "before")
}

translate_body <- function(scope, body) if (!is.null(body)) translate(scope, body, "effect")

translate_for <- function(scope, expr, mode) {
  parts <- call_arguments(expr, 3L)
  if (!is.symbol(parts[[1L]])) refuse(expr, "the loop needs a variable")
  name <- as.character(parts[[1L]])
  sequence <- translate_sequence(scope, parts[[2L]], counter = new_temporary(scope))
  pass <- function() {
    write_variable(scope, name, sequence$term)
    translate_body(scope, parts[[3L]])
    sequence$opening
  }
  # After no pass at all, R leaves the loop's variable NULL.
  scope$types[[name]] <- "unset"
  translate_loop(scope, expr, pass, ends = if (sequence$can_be_empty) "before" else "after")
}

translate_sequence <- function(scope, expr, counter) {
  callee <- if (is.call(expr)) resolve_callee(scope, expr)
  kind <- if (is.character(callee)) callee else ""
  if (kind == "(") {
    return(translate_sequence(scope, call_arguments(expr, 1L)[[1L]], counter))
  }
  if (kind == "c") {
    return(listed_sequence(scope, expr, counter))
  }
  arguments <- switch(kind,
    ":" = call_arguments(expr, 2L),
    seq_len = call_arguments(expr, 1L),
    seq = ,
    seq.int = match_arguments(expr, function(from, to, by) NULL),
    refuse(expr, "a loop can run over `from:to`, seq_len(n), seq(from, to, by) or c(...)")
  )
  if (startsWith(kind, "seq") && kind != "seq_len" && !all(c("from", "to") %in% names(arguments))) {
    refuse(expr, "give both `from` and `to`")
  }
  values <- unname(translate_operands(scope, arguments))
  method <- c("seq_len", "colon", "seq")[[length(values)]]
  values <- sequence_bounds(values, method)
  type <- if (method == "seq_len") "integer" else values[[1L]]$type
  start <- may_fail(scope, method, value_codes(values))
  list(
    opening = sprintf(
      "for (auto %1$s = %2$s; %1$s.taken < %1$s.count; %1$s.taken++) {", counter, start
    ),
    term = code_value(sprintf("term(%s)", counter), type),
    can_be_empty = method == "seq_len"
  )
}

# Gives the first value, and the step, the type of the sequence: integer when that is sure.
sequence_bounds <- function(values, method) {
  from <- as.double(values[[1L]]$constant)
  if (method == "colon" && isTRUE(from == trunc(from) & abs(from) < 2^31)) {
    values[[1L]] <- literal_value(as.integer(from))
  }
  typed <- if (method == "seq") c(1L, 3L) else 1L
  whole <- all(value_types(values[typed]) %in% c("logical", "integer"))
  values[typed] <- lapply(values[typed], convert_value, if (whole) "integer" else "real")
  lapply(values, typed_value)
}

listed_sequence <- function(scope, expr, counter) {
  arguments <- call_arguments(expr)
  if (length(arguments) == 0L) refuse(expr, "it is empty")
  values <- promote_values(translate_operands(scope, arguments), "logical")
  array <- new_temporary(scope)
  type <- values[[1L]]$type
  emit(scope, sprintf("const %s %s[] = {%s};", type, array, toString(value_codes(values))))
  list(
    opening = sprintf("for (int %1$s = 0; %1$s < %2$d; %1$s++) {", counter, length(values)),
    term = code_value(sprintf("%s[%s]", array, counter), type),
    can_be_empty = FALSE
  )
}
