# A host function can count although no kernel calls it: for the layout and the traits of its class,
# or for the type of a call in decltype(). It then leaves a stand-in with no work in it.

trait_pattern <- paste0(
  "^(__)?(is_(trivial|pod|aggregate|abstract|convertible|(nothrow_)?invocable|",
  "\\w*(constructible|assignable|destructible))|has_(trivial|nothrow|virtual)|invoke_result)"
)
unevaluated_words <- c("decltype", "sizeof", "noexcept", "typeof", "__typeof__", "requires")

# For each file, the `text` of each stand-in, and the byte `at` which its function starts.
find_stand_ins <- function(files, used, macros) {
  covered <- function(file, is_wanted) {
    is_chosen <- are_wanted(file$declarations, used, macros) == is_wanted &
      declaration_field(file$declarations, "kind", "") != "scope"
    tokens_of(file, file$declarations[is_chosen])
  }
  tokens <- lapply(files, function(file) file$tokens$text[!covered(file, FALSE)])
  tokens <- c(tokens, lapply(macros$bodies[macros$names %in% used$words], c, ";"))
  tokens <- as.character(unlist(tokens, use.names = FALSE))
  asked <- list(
    traits = any(grepl(trait_pattern, used$words)), names = unevaluated_names(tokens),
    bases = base_names(tokens)
  )
  lapply(files, function(file) {
    is_kept <- covered(file, TRUE)
    may_count <- function(one) {
      one$kind == "host function" &&
        if (one$member) is_kept[[one$first]] else any(one$names %in% asked$names)
    }
    functions <- Filter(may_count, file$declarations)
    list(
      text = vapply(functions, stand_in, "", file, asked, macros),
      at = file$tokens$first[declaration_field(functions, "first", 0L)]
    )
  })
}

# Those that are called or taken from a class, where C++ only looks at their types.
unevaluated_names <- function(tokens) {
  opens <- which(token_before(tokens) %in% unevaluated_words & tokens == "(")
  ends <- if (length(opens) > 0L) bracket_ends(tokens)[opens]
  is_inside <- in_ranges(length(tokens), opens[!is.na(ends)], as.integer(ends[!is.na(ends)]))
  is_function <- token_after(tokens) %in% c("(", "<") | token_before(tokens) %in% c("::", "&")
  unique(tokens[is_inside & is_function])
}

# The words in lists of base classes, and in aliases and templates' arguments, which may reach one.
base_names <- function(tokens) {
  statement <- cumsum(tokens %in% c(";", "{", "}"))
  after <- function(is_sign) cummax(ifelse(is_sign, statement, -1L)) == statement
  is_base <- after(tokens == ":" & after(tokens %in% c("struct", "class")))
  if (any(is_base)) unique(tokens[is_base | after(tokens %in% c("typedef", "using", "<"))])
}

# The text, or "" if the function needs none.
stand_in <- function(one, file, asked, macros) {
  tokens <- file$tokens$text[one$first:one$last]
  outer <- tokens[nesting(tokens, opening_brackets, closing_brackets) == 0L]
  is_special <- one$member && identical(utils::tail(one$names, 1L), one$owner)
  is_asked_about <- one$member && asked$traits || !is_special && any(one$names %in% asked$names)
  is_assignment <- identical(outer[match("operator", outer) + 1L], "=") && one$owner %in% tokens
  is_base <- one$member && one$owner %in% asked$bases
  virtual <- intersect(outer, macros$virtual)
  declared <- if (is_asked_about || is_base && is_assignment) declaration_only(one, file)
  if (!is.null(declared)) {
    declared
  } else if (length(virtual) > 0L) {
    # The class keeps the hidden pointer before its data. A macro for that word alone may be empty.
    is_word <- any(vapply(macros$bodies[macros$names == virtual[[1L]]], identical, NA, "virtual"))
    sprintf("%s void cur_virtual_%d() {} ", if (is_word) virtual[[1L]] else "virtual", one$first)
  } else if (is_special && is_base) {
    padding_stand_in(one, file)
  } else {
    ""
  }
}

# A class with a constructor or a destructor lets a derived class use its padding. The parameters
# may be of the host's types, and so give way to ones that no call can match.
padding_stand_in <- function(one, file) {
  if (file$tokens$text[[one$brackets[[1L]] + 1L]] == ")" || "~" %in% one$head) {
    sprintf("%s%s() {} ", if ("~" %in% one$head) "~" else "", one$owner)
  } else {
    sprintf("%s(char (&)[%d], decltype(nullptr)); ", one$owner, one$first)
  }
}

# The function on one line, with its body only if its type depends on that. NULL if it defines what
# was declared elsewhere, or names a type that device code cannot have.
declaration_only <- function(one, file) {
  open <- one$brackets[1L]
  if (is.null(open) || is.na(open) || file$tokens$text[max(open - 2L, 1L)] == "::") {
    return(NULL)
  }
  tokens <- file$tokens$text[one$first:one$last]
  is_outer <- nesting(tokens, "(", ")") == 0L & seq_along(tokens) > open - one$first
  heading <- tokens[cumsum(is_outer & tokens %in% c("{", ":", ";")) == 0L]
  is_deduced <- "auto" %in% heading && !"->" %in% heading
  is_empty <- identical(tokens[-seq_along(heading)], c("{", "}"))
  last <- if (is_deduced || is_empty) one$last else one$first + length(heading) - 1L
  bytes <- charToRaw(file$code)[file$tokens$first[[one$first]]:file$tokens$last[[last]]]
  text <- replace_in_code(join_continued_lines(rawToChar(bytes)), comment_pattern, " ")
  has_host_type <- any(heading == "::" & token_after(heading) %in% host_library_types)
  if (!has_host_type && !grepl("\n\\s*#", text, useBytes = TRUE)) {
    as_utf8(paste0(gsub("\n|\\b__host__\\b", " ", text, useBytes = TRUE), "; "))
  }
}
