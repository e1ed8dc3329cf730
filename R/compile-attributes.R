# NVRTC ignores the attribute in `struct Record { ... } __attribute__((packed));` and says nothing,
# as it does [[gnu::packed]]. It obeys an __attribute__ that follows `struct`, and so is given that.

with_leading_attributes <- function(program) {
  is_users <- program$label != generated_label
  pattern <- paste(c(layout_words, "gnu::"), collapse = "|")
  if (!is_users || !any(grepl(pattern, c(program_code(program), program$macros)))) {
    return(program)
  }
  files <- read_files(program)
  words <- macros_of(files, program)$layout
  moved <- lapply(files, move_attributes, words)
  standard <- "\\[\\[ *gnu::(packed|aligned\\([^]\n]*\\)) *\\]\\]"
  with_code(program, lapply(moved, function(code) {
    as_utf8(replace_in_code(code, standard, "__attribute__((\\2))"))
  }))
}

# One that a macro puts after the brace is only seen in the `tokens` that the preprocessor gives.
check_attributes <- function(tokens) {
  closes <- which(tokens == "}" & token_after(tokens) == "__attribute__")
  closes <- closes[grepl("packed|aligned", tokens[closes + 4L])]
  ends <- if (length(closes) > 0L) bracket_ends(tokens)
  braces <- which(ends %in% closes & tokens == "{")
  if (length(braces) > 0L && !all(is.na(class_keywords(tokens, ends, braces)))) {
    cur_abort("unsupported", paste(
      "A macro puts `packed` or `aligned` after a struct's closing brace, where NVRTC would ignore",
      "it. Write the attribute straight after `struct`, or use #pragma pack."
    ))
  }
}

# The file's code. `words` are those that begin an attribute.
move_attributes <- function(file, words) {
  tokens <- file$tokens$text
  ends <- bracket_ends(tokens)
  bytes <- charToRaw(file$code)
  braces <- which(tokens == "{" & token_after(tokens)[ends] %in% words)
  keywords <- class_keywords(tokens, ends, braces)
  spans <- lapply(ends[braces[!is.na(keywords)]], attribute_span, file, ends, words)
  keywords <- keywords[!is.na(keywords)]
  is_newline <- bytes == as.raw(10L)
  moved <- Map(function(span, line) {
    ending <- if (any(is_newline[span])) sprintf("\n#line %d\n", line) else " "
    c(charToRaw(" "), bytes[span], charToRaw(ending))
  }, spans, file$tokens$line[keywords])
  left <- unlist(spans)
  bytes[left[!is_newline[left]]] <- as.raw(32L)
  as_utf8(rawToChar(with_insertions(bytes, moved, file$tokens$last[keywords])))
}

# For each of the `braces`, the position of the `struct` or its kin that it belongs to, or NA.
class_keywords <- function(tokens, ends, braces) {
  labels <- outline_labels(tokens, ends)
  stops <- c(0L, which(tokens %in% c(";", "{", "}")))
  code <- list(tokens = tokens, ends = ends, stops = tokens == "{")
  keyword <- function(first, brace) {
    outer <- if (!anyNA(ends[first:brace])) outer_tokens(code, first, brace) else brace
    is_keyword <- tokens[outer] %in% class_words & nesting(tokens[outer], "<", ">") == 0L
    if (brace_role(outline(labels[outer])) == "class") rev(outer[is_keyword])[1L] else NA_integer_
  }
  as.integer(Map(keyword, stops[match(braces, stops) - 1L] + 1L, braces))
}

# The bytes that hold the attributes after the token `close`, with any #if that is round them.
attribute_span <- function(close, file, ends, words) {
  tokens <- file$tokens
  after <- past_uses(words, tokens$text, ends, close + 1L)
  if (is.na(tokens$first[after])) {
    return(NULL)
  }
  span <- seq.int(tokens$first[[close]] + 1L, tokens$first[[after]] - 1L)
  inner <- file$directives$keyword[file$directives$first %in% span]
  if (sum(startsWith(inner, "if")) == sum(inner == "endif")) span
}
