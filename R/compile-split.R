# Splitting C++ into its declarations, to tell host code from device code.
#
# No parser fits: NVRTC cannot preprocess, a program's host headers are not there to be read, and a
# grammar for C++ goes astray at macros such as `KERNEL(name)` or an #if inside a declaration. Only
# brackets and a few words need to be understood, and those mean the same in every branch.

opening_brackets <- c("(", "[", "{")
closing_brackets <- c(")", "]", "}")

# For each token, the position of the bracket that it opens, or else its own. It is NA for a
# bracket that has no match.
bracket_ends <- function(tokens) {
  depth <- nesting(tokens, opening_brackets, closing_brackets)
  brackets <- which(tokens %in% c(opening_brackets, closing_brackets))
  # In order of depth, each opening bracket is followed by its match.
  brackets <- brackets[order(depth[brackets], method = "radix")]
  wanted <- closing_brackets[match(tokens[brackets], opening_brackets)]
  opens <- which(token_after(tokens[brackets]) == wanted & depth[brackets] > 0L)
  ends <- replace(seq_along(tokens), brackets, NA)
  ends[brackets[c(opens, opens + 1L)]] <- brackets[opens + 1L]
  ends
}

# Which branch of an #if counts is not known. If each opens or closes a bracket, as with two
# headings for one body, only the first is read, and the others go with it. `#if 0` is never read.
# `after` is how many tokens precede each directive. Gives for each token whether it is unread.
unread_branches <- function(tokens, directives, after) {
  level <- cumsum(c(0L, (tokens %in% opening_brackets) - (tokens %in% closing_brackets)))
  edges <- integer(length(tokens) + 1L)
  skipped <- 0L
  open <- list()
  for (i in grep("^(if|el|endif)", directives$keyword)) {
    keyword <- directives$keyword[[i]]
    at <- after[[i]] + 1L
    has_read <- FALSE
    if (!startsWith(keyword, "if")) {
      if (length(open) == 0L) next
      branch <- open[[length(open)]]
      open[[length(open)]] <- NULL
      change <- level[[at]] - skipped - branch$level
      if (branch$never || branch$has_read && change != 0L) {
        edges[[branch$from]] <- edges[[branch$from]] + 1L
        edges[[at]] <- edges[[at]] - 1L
        skipped <- skipped + change
      }
      has_read <- branch$has_read || change != 0L && !branch$never
    }
    if (keyword != "endif") {
      open[[length(open) + 1L]] <- list(
        from = at, level = level[[at]] - skipped, has_read = has_read,
        never = identical(directives$tokens[[i]], "0")
      )
    }
  }
  cumsum(edges)[seq_along(tokens)] > 0L
}

# A list with an element for each declaration outside a function, but of a class's members only
# those that are or look like host code, and prototypes of device code. Each has what
# describe_declaration() says, its `first` and `last` token, where its outer round `brackets` open,
# its `namespace`, whether it is a `member`, and the name of the class that is its `owner`. `ends`
# is from bracket_ends(), `lines` has each token's line, and `macros` is from read_macros().
split_declarations <- function(tokens, ends, lines, macros) {
  code <- code_to_split(tokens, ends, lines, macros)
  found <- list()
  scopes <- list(
    list(from = 1L, to = length(tokens), namespace = character(), member = FALSE, owner = "")
  )
  while (length(scopes) > 0L) {
    scope <- scopes[[length(scopes)]]
    scopes[[length(scopes)]] <- NULL
    at <- scope$from
    while (at <= scope$to) {
      declaration <- next_declaration(code, at, scope$to)
      if (scope$member) declaration <- with_data_kept(declaration, code, scope$owner)
      at <- declaration$last + 1L
      if (!is.null(declaration$body)) {
        scopes[[length(scopes) + 1L]] <- inner_scope(declaration, scope, ends)
      }
      if (is_listed(declaration, scope, tokens)) {
        found[[length(found) + 1L]] <- c(declaration, scope[c("namespace", "member", "owner")])
      }
    }
  }
  found
}

code_to_split <- function(tokens, ends, lines, macros) {
  list(
    tokens = tokens, ends = ends, lines = lines, macros = macros,
    labels = outline_labels(tokens, ends),
    stops = tokens %in% c(";", "{"), is_macro = is_identifier(tokens) & (
      tokens %in% macros$statements | grepl("^[A-Z][A-Z0-9_]+$", tokens) & !tokens %in% macros$names
    )
  )
}

# The body of a namespace or a class.
inner_scope <- function(declaration, scope, ends) {
  is_class <- declaration$kind != "scope"
  list(
    from = declaration$body + 1L, to = ends[[declaration$body]] - 1L,
    namespace = c(scope$namespace, if (!is_class) declaration$names),
    member = is_class, owner = c(if (is_class) declaration$names, "")[[1L]]
  )
}

is_listed <- function(declaration, scope, tokens) {
  !scope$member || declaration$kind == "data" || is_host_member(declaration, tokens) ||
    is_prototype(declaration)
}

# The declaration that starts at token `first`, in a scope that ends at `limit`. If it is a
# namespace or a class, `body` is the position of its brace.
next_declaration <- function(code, first, limit) {
  # One such as `pack` holds for more than the declaration after it.
  if (code$tokens[[first]] %in% code$macros$pragmas) {
    last <- macro_use_end(code$tokens, code$ends, first)
    return(list(kind = "always", first = first, last = last))
  }
  if (code$tokens[first + 2L] %in% c(class_words, "typedef")) {
    wrapped <- wrapped_type(code, first, limit)
    if (!is.null(wrapped)) {
      return(wrapped)
    }
  }
  last <- if (code$is_macro[[first]]) macro_statement_end(code, first, limit)
  if (!is.null(last)) {
    return(c(describe_macro_use(code$tokens[first:last], code$macros), first = first, last = last))
  }
  if (code$tokens[[first]] %in% c("public", "protected", "private")) {
    return(list(kind = "type", first = first, last = min(first + 1L, limit)))
  }
  read_declaration_at(code, first, limit)
}

# As in `PACKED(struct Record { ... });`. NULL for anything else.
wrapped_type <- function(code, first, limit) {
  close <- macro_use_end(code$tokens, code$ends, first)
  is_wrapped <- code$tokens[[first]] %in% code$macros$names && "{" %in% code$tokens[first:close]
  if (is_wrapped && close < limit && code$tokens[[close + 1L]] == ";") {
    head <- c(outline(code$labels[outer_tokens(code, first + 2L, close - 1L, FALSE)]), ";")
    list(kind = "type", names = declared_names(head, FALSE), first = first, last = close + 1L)
  }
}

read_declaration_at <- function(code, first, limit) {
  outer <- outer_tokens(code, first, limit)
  goes_on <- function(role, roles) role %in% roles & code$ends[[max(outer)]] < limit
  repeat {
    head <- outline(code$labels[outer])
    role <- brace_role(head)
    if (!goes_on(role, "initialiser of a member")) break
    outer <- c(outer, outer_tokens(code, code$ends[[max(outer)]] + 1L, limit))
  }
  brace <- max(outer)
  if (goes_on(role, c("class", "other"))) {
    rest <- outer_tokens(code, code$ends[[brace]] + 1L, limit, braces = FALSE)
    head <- c(head, outline(code$labels[rest]))
    outer <- c(outer, rest)
  }
  is_enum <- role == "class" & "enum" %in% head
  enumerators <- if (is_enum) code$tokens[brace:code$ends[[brace]]]
  c(describe_declaration(head, code$labels[outer], role, enumerators, code$macros), list(
    first = first, last = code$ends[[max(outer)]], brackets = outer[code$labels[outer] == "("],
    body = if (role %in% c("scope", "class") && !is_enum) brace
  ))
}

# The positions of the tokens that no bracket encloses, up to the next `;`, or `{` if `braces`.
outer_tokens <- function(code, at, limit, braces = TRUE) {
  outer <- integer()
  repeat {
    outer[[length(outer) + 1L]] <- at
    stops <- code$stops[[at]] && (braces || code$tokens[[at]] == ";")
    at <- code$ends[[at]] + 1L
    if (stops || at > limit) {
      return(outer)
    }
  }
}

# A macro may stand for whole declarations, and then needs no semicolon. One that the source does
# not define is taken to, if it ends its line and a name begins the next.
macro_statement_end <- function(code, first, limit) {
  last <- macro_use_end(code$tokens, code$ends, first)
  ends_line <- last < limit && code$lines[[last + 1L]] > code$lines[[last]] &&
    is_identifier(code$tokens[[last + 1L]])
  if (code$tokens[[first]] %in% code$macros$statements || last > first && ends_line) last
}
