# A host function's heading, as device code can have it: see R/compile-stand-ins.R.

specifier_words <- c("static", "friend", "explicit", "virtual", "inline", "extern")
heading_words <- c(
  specifier_words, "template", "auto", "operator", "noexcept", "throw", "override", "final", "true",
  "false", "nullptr", "__host__", "__forceinline__", "__inline__", "std", "type", "value"
)
device_type_pattern <- paste0(
  "^((u?int\\w+|size|ptrdiff|void)_t|(u?(char|short|int|long)|float|double)[1-4]|dim3|",
  "(is|enable|remove)_\\w+|(true|false)_type|(decay|conditional|common_type)(_t)?)$"
)

# The words that are safe `anywhere` in a heading, and the program's other `types` that hold none of
# the host's.
known_words <- function(files, used, macros) {
  declarations <- unlist(lapply(files, with_words), recursive = FALSE, use.names = FALSE)
  types <- Filter(function(one) one$kind == "type", declarations)
  names <- lapply(types, `[[`, "names")
  words <- lapply(types, `[[`, "words")
  aliases <- Filter(function(one) any(one$head %in% c("using", "typedef")), declarations)
  of_host <- setdiff(c(host_library_types, unlist(lapply(aliases, `[[`, "names"))), unlist(names))
  nodes <- sprintf("#%d", seq_along(types))
  from <- c(unlist(words), rep(nodes, lengths(names)))
  to <- c(rep(nodes, lengths(words)), unlist(names))
  list(
    anywhere = c(
      setdiff(used$words, of_host), macros$names, heading_words, builtin_type_words, qualifier_words
    ),
    types = setdiff(unlist(names), reachable(of_host, from, to))
  )
}

# The function on one line, with the types of <cur/program.h> in place of the host's. NULL if that
# cannot be, or if it defines what was declared elsewhere.
declaration_only <- function(one, file, known) {
  heading <- read_heading(one, file)
  if (is.null(heading)) {
    return(NULL)
  }
  is_unknown <- unknown_words(heading, known)
  text <- function(places) code_on_one_line(file, one$first - 1L + places)
  parts <- if (!any(is_unknown)) {
    text(seq_len(heading$kept))
  } else if (can_be_rewritten(one, heading, is_unknown)) {
    without_host_types(heading, is_unknown, text, one$first)
  }
  if (!is.null(parts) && !anyNA(parts)) paste0(paste(parts, collapse = " "), "; ")
}

# An operator for streams and the like is of no use without its host's type.
can_be_rewritten <- function(one, heading, is_unknown) {
  is_loose <- "operator" %in% heading$tokens && (!one$member || "friend" %in% heading$tokens)
  last <- if (is_loose) heading$close else heading$open
  !any(is_unknown[c(seq_len(heading$start - 1L), heading$name:last)])
}

# The parts of the heading. `text` gives that of some of its tokens. The `number` keeps overloads
# apart.
without_host_types <- function(heading, is_unknown, text, number) {
  tokens <- heading$tokens
  places <- seq_along(tokens)
  result <- places[places >= heading$start & places < heading$name]
  inside <- places[places > heading$open & places < heading$close]
  after <- places[places > heading$close]
  depth <- nesting(tokens[inside], c(opening_brackets, "<"), c(closing_brackets, ">"))
  is_comma <- tokens[inside] == "," & depth == 0L
  parameter <- function(own) {
    type <- own[cumsum(tokens[own] == "=") == 0L]
    host_type <- sprintf("cur::host_type<%d, %d>", number, "string" %in% tokens[type])
    paste(if (any(is_unknown[type])) host_type else text(type), if ("=" %in% tokens[own]) "= {}")
  }
  parameters <- vapply(split(inside[!is_comma], cumsum(is_comma)[!is_comma]), parameter, "")
  is_hosts <- any(is_unknown[c(result, after)]) || "auto" %in% tokens[result]
  is_specifier <- tokens[result] %in% specifier_words
  ending <- tokens[after][cumsum(tokens[after] == "->") == 0L]
  c(
    text(seq_len(heading$start - 1L)), intersect(tokens[result], c("static", "friend", "explicit")),
    if (is_hosts) "cur::host_result&" else text(result[rev(cumsum(rev(is_specifier))) == 0L]),
    text(heading$name:heading$open), toString(parameters), ")",
    ending[ending %in% c("const", "&")], if (any(c("noexcept", "throw") %in% ending)) "noexcept"
  )
}

# Its `tokens`, and the places among them of the `start` after any `template <...>`, of the `name`,
# and of the brackets that `open` and `close` the parameters. The body is `kept` too if it is empty,
# or if the type depends on it.
read_heading <- function(one, file) {
  all <- file$tokens$text[one$first:one$last]
  opens <- one$brackets - one$first + 1L
  open <- opens[1L + identical(all[opens[1L] + -1:1], c("operator", "(", ")"))]
  if (length(open) == 0L || is.na(open)) {
    return(NULL)
  }
  name <- match("operator", all[seq_len(open)], open - 1L)
  if (identical(token_before(all)[name - identical(all[name - 1L], "~")], "::")) {
    return(NULL)
  }
  is_after <- nesting(all, "(", ")") == 0L & seq_along(all) > open
  tokens <- all[cumsum(is_after & all %in% c("{", ":", ";")) == 0L]
  is_deduced <- "auto" %in% tokens && !"->" %in% tokens
  is_empty <- identical(all[-seq_along(tokens)], c("{", "}"))
  start <- 1L + (tokens[[1L]] == "template") * match(0L, nesting(tokens, "<", ">")[-1L], 0L)
  list(
    tokens = tokens, start = start, name = name, open = open, close = bracket_ends(all)[[open]],
    kept = length(if (is_deduced || is_empty) all else tokens)
  )
}

# Whether each token of a heading is a type that device code may not have. Only the result can be of
# a type that device code does not name.
unknown_words <- function(heading, known) {
  tokens <- heading$tokens
  before <- token_before(tokens)
  places <- seq_along(tokens)
  opens <- which(before %in% unevaluated_words & tokens == "(")
  is_expression <- in_ranges(length(tokens), opens, bracket_ends(tokens)[opens])
  is_declared <- token_after(tokens) %in% c(",", ")", "=", "[", ">") &
    (is_identifier(before) & before != "const" | before %in% c("&", "*", ">", "."))
  is_result <- places < heading$name | places > heading$close
  is_known <- tokens %in% c(known$anywhere, unevaluated_words, tokens[is_declared]) |
    is_result & tokens %in% known$types | grepl(device_type_pattern, tokens)
  is_hosts <- before == "::" & tokens %in% host_library_types
  is_hosts | is_identifier(tokens) & !is_known & !is_expression & places != heading$name
}

# From the first of the tokens at these `places` to the last. NA if a directive lies between.
code_on_one_line <- function(file, places) {
  if (length(places) == 0L) {
    return("")
  }
  bytes <- charToRaw(file$code)[file$tokens$first[[min(places)]]:file$tokens$last[[max(places)]]]
  text <- replace_in_code(join_continued_lines(rawToChar(bytes)), comment_pattern, " ")
  has_directive <- grepl("\n\\s*#", text, useBytes = TRUE)
  if (has_directive) NA else as_utf8(gsub("\n|\\b__host__\\b", " ", text, useBytes = TRUE))
}
