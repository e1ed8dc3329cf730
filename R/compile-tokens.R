# Reading C++ as tokens. Every pattern works on bytes, and takes time in proportion to the text.

# An unfinished literal or comment matches too, or broken source would take quadratic time.
literal_pattern <- paste0(
  '(?:u8|[uUL])?R"(?<delimiter>[^ ()\\\\\n]{0,16})\\((?s:.*?)(?:\\)\\k<delimiter>"|\\z)|',
  '"(?:[^"\\\\\n]++|\\\\(?s:.))*+"?|',
  "'(?:[^'\\\\\n]|\\\\.){1,10}'"
)
comment_pattern <- "//(?:[^\\\\\n]++|\\\\[ \t]*\n|\\\\)*+|/\\*(?:[^*]++|\\*(?!/))*+(?:\\*/)?"
# A number may hold apostrophes, as in 1'000, and g++ writes a non-ASCII letter as \U000000e9.
word_pattern <- "\\d(?:\\w|'\\w)*+|(?:[\\w$\\x80-\\xff]|\\\\[uU])++"

# Replaces `pattern` wherever it is code. Its groups are numbered from 2.
replace_in_code <- function(code, pattern, replacement) {
  skipping <- sprintf("(?:%s)(*SKIP)(*F)", c(literal_pattern, word_pattern))
  pattern <- paste(skipping[[1L]], pattern, skipping[[2L]], sep = "|")
  gsub(pattern, replacement, code, perl = TRUE, useBytes = TRUE)
}

join_continued_lines <- function(code) gsub("\\\\[ \t]*\n", "", code, perl = TRUE, useBytes = TRUE)

# Code with continued lines joined, no comments, and every literal outside a directive emptied.
bare_code <- function(code) {
  code <- replace_in_code(join_continued_lines(code), comment_pattern, " ")
  pattern <- sprintf("#[^\n]*+(*SKIP)(*F)|%s|(?:%s)(*SKIP)(*F)", literal_pattern, word_pattern)
  as_utf8(gsub(pattern, '""', code, perl = TRUE, useBytes = TRUE))
}

# The `text` of each token, and its `first` and `last` byte. A directive is one token, a literal is
# "", and a comment is none.
lex_code <- function(code) {
  pattern <- sprintf(
    "(?J)(?:%1$s|\\\\[ \t]*\n)(*SKIP)(*F)|#(?:\\\\[ \t]*\n|%1$s|%2$s|%3$s|[^\n])*+|%2$s|%3$s|%4$s",
    comment_pattern, literal_pattern, word_pattern, "::|->|<<<?|[<>=!]=|\\S"
  )
  Encoding(code) <- "bytes"
  found <- gregexpr(pattern, code, perl = TRUE, useBytes = TRUE)[[1L]]
  first <- found[found > 0L]
  last <- first + attr(found, "match.length")[found > 0L] - 1L
  text <- substr(rep(code, length(first)), first, last)
  text[grepl("^(\\w*\"|'.)", text, perl = TRUE, useBytes = TRUE)] <- '""'
  list(text = spell_out_letters(as_utf8(text)), first = first, last = last)
}

spell_out_letters <- function(tokens) {
  escaped <- grep("^[^#]*\\\\U[0-9a-f]{8}", tokens, perl = TRUE, useBytes = TRUE)
  places <- gregexpr("\\\\U[0-9a-f]{8}", tokens[escaped])
  letter <- function(escapes) intToUtf8(strtoi(substring(escapes, 3L), 16L), multiple = TRUE)
  regmatches(tokens[escaped], places) <- lapply(regmatches(tokens[escaped], places), letter)
  tokens
}

# The reverse, for NVRTC, which takes a non-ASCII letter in a name only as an escape.
escape_letters <- function(code) {
  pattern <- sprintf("(?:%s|%s)(*SKIP)(*F)|[\\x80-\\xff]++", literal_pattern, comment_pattern)
  escapes <- function(letters) paste(sprintf("\\U%08x", utf8ToInt(letters)), collapse = "")
  for (i in grep("[\\x80-\\xff]", code, perl = TRUE, useBytes = TRUE)) {
    places <- gregexpr(pattern, code[[i]], perl = TRUE, useBytes = TRUE)
    regmatches(code[[i]], places) <- list(vapply(regmatches(code[[i]], places)[[1L]], escapes, ""))
  }
  as_utf8(code)
}

# Without the directives.
code_tokens <- function(code) {
  tokens <- lex_code(join_continued_lines(code))$text
  tokens[!startsWith(tokens, "#")]
}

is_identifier <- function(token) {
  grepl("^[A-Za-z_$\\x80-\\xff]", token, perl = TRUE, useBytes = TRUE)
}

# For each token, the one that is `by` places on, or "".
token_after <- function(tokens, by = 1L) c(tokens, character(by))[seq_along(tokens) + by]

token_before <- function(tokens) c("", tokens)[seq_along(tokens)]

# How many brackets enclose each token. A bracket counts as inside itself.
nesting <- function(tokens, open, close) {
  closes <- tokens %in% close
  cumsum(tokens %in% open) - cumsum(closes) + closes
}

# The `keyword` of each directive, and the `tokens` after it, of which `##` is spelt "@". Its
# `subject` is the first of those, such as a macro's name, or NA.
read_directives <- function(directives) {
  if (length(directives) == 0L) {
    return(list(keyword = character(), subject = character(), tokens = list()))
  }
  # They are read as one text, in which a backquote ends each.
  text <- gsub("[#`@]", " ", gsub("##", "\001", directives, fixed = TRUE))
  tokens <- code_tokens(paste0(chartr("\001", "@", text), " \n`", collapse = ""))
  ends <- tokens == "`"
  tokens <- unname(split(tokens[!ends], factor(cumsum(ends)[!ends] + 1L, seq_along(directives))))
  list(
    keyword = vapply(tokens, function(x) c(x, "")[[1L]], ""),
    subject = vapply(tokens, `[`, "", 2L), tokens = lapply(tokens, `[`, -1L)
  )
}
