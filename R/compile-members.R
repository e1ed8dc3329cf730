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
# Then that stays, and lists the `macros` from which host functions are to be cut instead.
with_data_kept <- function(member, code) {
  if (member$kind != "host function") {
    return(member)
  }
  first <- member$first
  expanded <- function(last) expand_macros(code$tokens[first:last], code$macros)
  is_macro <- code$tokens[[first]] %in% code$macros$names
  last <- if (is_macro) macro_use_end(code$tokens, code$ends, first)
  if (!is_macro || !any(utils::tail(expanded(last), 1L) %in% c(";", "}"))) {
    last <- if (!"{" %in% member$head) member$last
  }
  if (is.null(last) || !holds_data(expanded(last))) {
    return(member)
  }
  macros <- intersect(code$tokens[first:last], code$macros$names)
  list(kind = "data", first = first, last = last, macros = macros)
}

# Whether these members, which have no macros left, take room.
holds_data <- function(tokens) {
  ends <- bracket_ends(tokens)
  if (anyNA(ends)) {
    return(FALSE)
  }
  code <- code_to_split(tokens, ends, integer(length(tokens)), read_macros())
  at <- 1L
  while (at <= length(tokens)) {
    member <- next_declaration(code, at, length(tokens))
    if (is_data(member, tokens)) {
      return(TRUE)
    }
    at <- member$last + 1L
  }
  FALSE
}

is_data <- function(member, tokens) {
  head <- member$head
  if (length(head) < 3L || any(head %in% c(roomless_words, "operator", "enum", "static_assert"))) {
    return(FALSE)
  }
  head <- head[cumsum(head %in% c("=", ":", "->", "{")) == 0L]
  inside <- tokens[member$brackets[1L] + 1:3]
  # As in `int (*const step)(int)`, and `int size(), count`.
  is_pointer <- inside[[1L]] %in% c("*", "&") || identical(inside[2:3], c("::", "*"))
  is_pointer || sum(head == ",") >= sum(head == "(")
}

# In `struct Timer { ... } timer;` the type may be needed, but the variable is the host's.
# Attributes that follow the brace are the type's.
host_instances <- function(declaration, tokens, ends, macros) {
  is_plain <- declaration$kind == "type" && !is.null(declaration$body) &&
    !any(declaration$head %in% c("typedef", "const", "constexpr"))
  if (!is_plain) {
    return(NULL)
  }
  after <- ends[[declaration$body]] + 1L
  while (after < declaration$last && tokens[[after]] %in% c(attribute_words, macros$names)) {
    after <- macro_use_end(tokens, ends, after) + 1L
  }
  if (after < declaration$last) {
    list(list(
      kind = "host variable", names = declaration$names[-1L], first = after,
      last = declaration$last - 1L, member = TRUE
    ))
  }
}
