# A program's macros, as far as they can be known without the preprocessor.

# What a program's macros stand for, each by any of its definitions:
#   names, bodies               of each definition
#   kernel, device, constexpr   the words for those, and the macros that come to one
#   statements                  the macros that come to whole declarations
#   with_bodies                 those that come to a brace
#   pragmas, layout             `_Pragma` or an attribute, and the macros that come to no more
#   declaring                   those that may come to types, constants or namespaces
# With `default_device`, NVRTC has been told that unmarked code is device code.
read_macros <- function(definitions = list(), default_device = FALSE) {
  definitions <- definitions[lengths(definitions) > 0L]
  names <- vapply(definitions, `[[`, "", 1L)
  bodies <- lapply(definitions, `[`, -1L)
  coming_to <- function(words) reachable(words, unlist(bodies), rep(names, lengths(bodies)))
  # A body such as `template <class T> __global__ void name(T* x)` is only part of a declaration.
  last <- vapply(definitions, function(tokens) tokens[[length(tokens)]], "")
  is_whole <- last %in% c(";", "{", "}")
  invoking <- last == ")" | lengths(bodies) == 1L
  parts <- coming_to(c(
    "__global__", "__host__", device_words, class_words, "template", "inline", ";", "{"
  ))
  list(
    names = names, bodies = bodies, default_device = default_device,
    kernel = coming_to("__global__"), device = coming_to(device_words),
    constexpr = coming_to("constexpr"), with_bodies = coming_to("{"),
    pragmas = setdiff(coming_to("_Pragma"), parts),
    layout = setdiff(coming_to(layout_words), parts),
    statements = reachable(
      names[is_whole], unlist(bodies[invoking]), rep(names[invoking], lengths(bodies[invoking]))
    ),
    declaring = coming_to(c(
      class_words, "typedef", "using", "namespace", "constexpr", "static_assert", "extern",
      names[vapply(bodies, is_closing_or_constant, NA)]
    ))
  )
}

macros_of <- function(files, program) {
  read_macros(
    unlist(lapply(files, `[[`, "definitions"), recursive = FALSE),
    any(grepl("^--?(default-device|device-as-default)", program$options))
  )
}

is_closing_or_constant <- function(body) {
  all(body == "}") || "const" %in% body && !"{" %in% body
}

# The last token of the name at `first`, with its arguments if it has any.
macro_use_end <- function(tokens, ends, first) {
  if (identical(tokens[first + 1L], "(")) ends[[first + 1L]] else first
}

# The `tokens` with each macro replaced by its last definition. That shows the shape of a
# declaration, and is not for a compiler. The count of steps ends a macro that names itself.
expand_macros <- function(tokens, macros) {
  for (step in 1:64) {
    at <- match(TRUE, tokens %in% macros$names)
    if (is.na(at) || length(tokens) > 1e4) break
    body <- macros$bodies[[max(which(macros$names == tokens[[at]]))]]
    last <- if (identical(body[1L], "(")) macro_use_end(tokens, bracket_ends(tokens), at) else at
    if (is.na(last)) break
    if (last > at) body <- with_arguments(body, tokens[(at + 1L):last])
    tokens <- c(tokens[seq_len(at - 1L)], body, tokens[-seq_len(last)])
  }
  tokens
}

# `body` begins with its parameters, and those and the `arguments` have their brackets.
with_arguments <- function(body, arguments) {
  items <- function(tokens) {
    tokens <- tokens[-c(1L, length(tokens))]
    is_comma <- tokens == "," & nesting(tokens, "(", ")") == 0L
    split(tokens[!is_comma], factor(cumsum(is_comma)[!is_comma], 0:sum(is_comma)))
  }
  heading <- seq_len(match(")", body, length(body)))
  parameters <- vapply(items(body[heading]), `[`, "", 1L)
  parameters[parameters %in% "."] <- "__VA_ARGS__"
  body <- body[-heading]
  # Of words that `##` joins, the first stands for all.
  parts <- as.list(body[body != "@" & token_before(body) != "@"])
  places <- match(unlist(parts), parameters)
  parts[!is.na(places)] <- items(arguments)[places[!is.na(places)]]
  as.character(unlist(parts))
}
