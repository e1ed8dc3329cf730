# A program's macros, as far as they can be known without the preprocessor.

# What a program's macros stand for, each by any of its definitions:
#   names, bodies               of each of the `definitions`
#   kernel, device              the words for those, and the macros that come to one
#   constexpr, virtual          likewise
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
    definitions = definitions, names = names, bodies = bodies, default_device = default_device,
    kernel = coming_to("__global__"), device = coming_to(device_words),
    constexpr = coming_to("constexpr"), virtual = coming_to("virtual"),
    with_bodies = coming_to("{"), pragmas = setdiff(coming_to("_Pragma"), parts),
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

# The first token from `first` on that is neither one of the `words` nor in its arguments.
past_uses <- function(words, tokens, ends, first) {
  while (tokens[first] %in% words) first <- macro_use_end(tokens, ends, first) + 1L
  first
}

# A function that gives the definitions that a macro may have at the token `at` of the file: the
# file's own since its last #undef, or else all.
definitions_in <- function(file, macros) {
  directives <- file$directives
  names <- replace(directives$subject, !directives$keyword %in% c("define", "undef"), NA)
  function(name, at) {
    own <- which(names == name & directives$first < file$tokens$first[[at]])
    own <- own[own > max(0L, own[directives$keyword[own] == "undef"])]
    if (length(own) > 0L) directives$tokens[own] else macros$definitions[macros$names == name]
  }
}

definition_keys <- function(definitions) vapply(definitions, paste, "", collapse = " ")

# What the `tokens` at `at` may come to: a list with an element for each choice that an #if may
# make. That shows the shape of a declaration, and is not for a compiler.
expansions <- function(tokens, at, macros) {
  first <- expansion(1L, tokens, at, macros)
  c(list(first), lapply(seq_len(min(first$choices, 4L))[-1L], expansion, tokens, at, macros))
}

# The `tokens` with the macros outside brackets replaced, the definitions `used`, the most `choices`
# that one had, and whether it `is_whole`, or was given up as too long.
expansion <- function(choice, tokens, at, macros) {
  made <- list(used = list(), choices = 1L, is_whole = FALSE)
  for (step in 1:32) {
    is_outer <- nesting(tokens, opening_brackets, closing_brackets) == 0L
    first <- match(TRUE, is_outer & tokens %in% macros$names)
    made$is_whole <- is.na(first)
    if (made$is_whole || length(tokens) > 1e5) break
    known <- macros$in_force(tokens[[first]], at)
    made$choices <- max(made$choices, length(known))
    made$used[[step]] <- known[[min(choice, length(known))]]
    tokens <- with_body(tokens, first, made$used[[step]])
  }
  c(made, list(tokens = tokens))
}

# The `tokens` with the macro at `first` replaced. Its own name in its body is no use of it.
with_body <- function(tokens, first, definition) {
  body <- replace(definition, definition == definition[[1L]], "_")[-1L]
  last <- if (identical(body[1L], "(")) macro_use_end(tokens, bracket_ends(tokens), first)
  last <- max(first, last, na.rm = TRUE)
  if (last > first) body <- with_arguments(body, tokens[(first + 1L):last])
  c(tokens[seq_len(first - 1L)], body, tokens[-seq_len(last)])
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

# NVRTC ignores `#pragma pop_macro` and says nothing. That matters if the program defines the macro,
# and names it after the pragma, or in a file that has none, with no #undef first.
check_popped_macros <- function(program) {
  code <- c(program_code(program), program$macros)
  if (!any(grepl("pop_macro", code, fixed = TRUE))) {
    return()
  }
  code <- replace_in_code(join_continued_lines(code), comment_pattern, " ")
  pragma <- function(verb, name) sprintf('%s_macro\\s*\\(\\s*\\\\?"%s', verb, name)
  names <- regmatches(code, gregexpr(pragma("pop", "\\K\\w+"), code, perl = TRUE))
  for (name in paste0(unique(unlist(names)), "\\b", recycle0 = TRUE)) {
    pushed <- sprintf(
      "(?s)\\A.*?%1$s|(%2$s|#\\s*undef\\s+%3$s).*?(%1$s|\\z)",
      pragma("pop", name), pragma("push", name), name
    )
    is_defined <- grepl(paste0("#\\s*define\\s+", name), code, perl = TRUE)
    is_used <- grepl(paste0("\\b", name), gsub(pushed, "", code, perl = TRUE), perl = TRUE)
    if (any(is_defined) && any(is_used)) {
      cur_abort("unsupported", paste0(
        "NVRTC ignores `#pragma pop_macro`, so `", sub("\\b", "", name, fixed = TRUE),
        "` would keep the wrong meaning after it. Use #undef, and #define it again if need be."
      ))
    }
  }
}
