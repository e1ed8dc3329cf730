# Which parts of a class can be left out as host code. Its data must stay whole, even what no kernel
# names, or the rest would lie elsewhere than under nvcc.

# A function, or an alias or static variable of a host's type. None takes any room in its class.
is_host_member <- function(member, tokens) {
  member$kind == "host function" ||
    member$kind == "host variable" && any(member$head %in% roomless_words) &&
      any(tokens[member$first:member$last] %in% c("std", "thrust"))
}

roomless_words <- c("static", "typedef", "using", "friend")

# A member that looks like a host function may be data, or begin with a macro that declares some.
# Then that stays, and lists the `definitions` of macros from which host functions are cut instead.
with_data_kept <- function(member, code, owner) {
  if (member$kind != "host function") {
    return(member)
  }
  first <- member$first
  has_macro <- any(member$head %in% code$macros$names)
  if (!has_macro && "{" %in% member$head) {
    return(member)
  }
  expanded <- function(last) expansions(code$tokens[first:last], first, code$macros)
  last <- macro_use_end(code$tokens, code$ends, first)
  forms <- if (code$tokens[[first]] %in% code$macros$names) expanded(last)
  if (any(vapply(forms, are_members, NA))) {
    member <- list(kind = "host function", names = character(), first = first, last = last)
  } else {
    forms <- expanded(member$last)
  }
  may_take_room <- function(form) !form$is_whole || holds_data(form$tokens, code$macros, owner)
  if (any(vapply(forms, may_take_room, NA))) {
    member$kind <- "data"
    member$definitions <- definition_keys(unlist(lapply(forms, `[[`, "used"), recursive = FALSE))
  }
  member
}

# Whether one of the expansions() is whole declarations, and not the start of one.
are_members <- function(form) !form$is_whole || any(utils::tail(form$tokens, 1L) %in% c(";", "}"))

# Whether these members, which have none of the `macros` left, take room.
holds_data <- function(tokens, macros, owner) {
  ends <- bracket_ends(tokens)
  if (anyNA(ends)) {
    return(FALSE)
  }
  code <- code_to_split(tokens, ends, integer(length(tokens)), macros)
  at <- 1L
  while (at <= length(tokens)) {
    member <- next_declaration(code, at, length(tokens))
    if (is_data(member, tokens, owner)) {
      return(TRUE)
    }
    at <- member$last + 1L
  }
  FALSE
}

is_data <- function(member, tokens, owner) {
  head <- member$head
  if (length(head) < 3L || any(head %in% c(roomless_words, "operator", "enum", "static_assert"))) {
    return(FALSE)
  }
  head <- head[cumsum(head %in% c("=", ":", "->", "{")) == 0L]
  # As in `int size(), count`.
  sum(head == ",") >= sum(head == "(") || is_pointer_member(member, tokens) ||
    is_bracketed_name(member, tokens, owner)
}

# As in `real (name);`, where nothing before the brackets can be the name of a function.
is_bracketed_name <- function(member, tokens, owner) {
  open <- member$brackets[1L]
  before <- member$head[cumsum(member$head == "(") == 0L]
  before <- before[token_after(before) != "::" & !before %in% c("::", "mutable", qualifier_words)]
  is_type <- utils::tail(before, 1L) %in% c("*", "&", builtin_type_words) ||
    length(before) == 1L && before != owner
  inside <- tokens[open + 1:3]
  isTRUE(is_type && inside[[2L]] == ")" && inside[[1L]] != owner && inside[[3L]] != "(")
}

# As in `int (*const step)(int)`.
is_pointer_member <- function(member, tokens) {
  angled <- nesting(tokens[member$first:member$last], "<", ">") > 0L
  open <- member$brackets[!angled[member$brackets - member$first + 1L]][1L]
  inside <- tokens[seq_along(tokens) > open]
  inside <- inside[cumsum(inside %in% ")") == 0L]
  is_function <- any(is_identifier(inside) & token_after(inside) %in% "(")
  after <- tokens[open + length(inside) + 2:3]
  is_array <- identical(after == "[", c(TRUE, FALSE))
  has_star <- inside[1L] %in% c("*", "&") || identical(inside[2:3], c("::", "*"))
  !is_function && (has_star || is_array || after[[1L]] %in% "(" && "*" %in% inside)
}

# In `struct Timer { ... } timer;` the type may be needed, but the variable is the host's.
# Attributes that follow the brace, and begin with one of the `words`, are the type's.
host_instances <- function(declaration, tokens, ends, words) {
  is_plain <- declaration$kind == "type" && !is.null(declaration$body) &&
    !any(declaration$head %in% c("typedef", "const", "constexpr"))
  if (!is_plain) {
    return(NULL)
  }
  after <- past_uses(words, tokens, ends, ends[[declaration$body]] + 1L)
  if (after < declaration$last) {
    list(list(
      kind = "host variable", names = intersect(declaration$names, tokens[after:declaration$last]),
      first = after, last = declaration$last - 1L, member = TRUE, namespace = declaration$namespace
    ))
  }
}
