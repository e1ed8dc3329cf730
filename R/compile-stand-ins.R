# A host function can count although no kernel calls it: for the layout and the traits of its class,
# or for the type of a call in decltype(). It then leaves a stand-in with no work in it.

trait_pattern <- paste0(
  "^(__)?(is_(trivial|pod|aggregate|abstract|convertible|(nothrow_)?invocable|",
  "\\w*(constructible|assignable|destructible))|has_(trivial|nothrow|virtual)|invoke_result)"
)
unevaluated_words <- c("decltype", "sizeof", "noexcept", "typeof", "__typeof__", "requires")

# For each file, the `text` of each stand-in, and the byte `at` which its function starts.
find_stand_ins <- function(files, used, macros) {
  covered <- function(file, is_chosen) {
    is_scope <- declaration_field(file$declarations, "kind", "") == "scope"
    tokens_of(file, file$declarations[is_chosen & !is_scope])
  }
  wanted <- lapply(files, function(file) are_wanted(file$declarations, used, macros))
  remaining <- function(file, is_wanted) file$tokens$text[!covered(file, !is_wanted)]
  tokens <- Map(remaining, files, wanted)
  tokens <- c(tokens, lapply(macros$bodies[macros$names %in% used$words], c, ";"))
  tokens <- as.character(unlist(tokens, use.names = FALSE))
  asked <- list(
    traits = grep(trait_pattern, used$words, value = TRUE), names = uncalled_names(tokens),
    bases = base_names(tokens), known = made_once(function() known_words(files, used, macros))
  )
  in_file <- function(file, is_kept) {
    may_count <- function(one) {
      one$kind == "host function" &&
        if (one$member) is_kept[[one$first]] else is_asked_for(one, asked)
    }
    functions <- Filter(may_count, file$declarations)
    list(
      text = vapply(functions, stand_in, "", file, asked, macros),
      at = file$tokens$first[declaration_field(functions, "first", 0L)]
    )
  }
  are_kept <- Map(covered, files, wanted)
  # One stand-in may ask about another function.
  repeat {
    found <- Map(in_file, files, are_kept)
    more <- setdiff(uncalled_names(stand_in_tokens(found)), asked$names)
    if (length(more) == 0L) {
      return(found)
    }
    asked$names <- c(asked$names, more)
  }
}

stand_in_tokens <- function(found) {
  code_tokens(paste(unlist(lapply(found, `[[`, "text")), collapse = ""))
}

# The functions that are named where C++ only looks at their types, or in a using-declaration. Where
# it looks at an expression, that may have any "operator" in it.
uncalled_names <- function(tokens) {
  opens <- which(token_before(tokens) %in% unevaluated_words & tokens == "(")
  ends <- if (length(opens) > 0L) bracket_ends(tokens)[opens]
  is_inside <- in_ranges(length(tokens), opens[!is.na(ends)], as.integer(ends[!is.na(ends)]))
  is_function <- token_after(tokens) %in% c("(", "<") | token_before(tokens) %in% c("::", "&")
  is_used <- token_after(tokens) == ";" & follows(tokens, tokens == "using") &
    !follows(tokens, tokens %in% c("=", "namespace"))
  has_expression <- any(tokens[opens - 1L] != "sizeof") ||
    sum(is_inside & tokens == "(") > length(opens)
  unique(c(tokens[is_inside & is_function | is_used], if (has_expression) "operator"))
}

# Whether each token is at or after one that `is_sign`, with no `;` or brace between.
follows <- function(tokens, is_sign) {
  statement <- cumsum(tokens %in% c(";", "{", "}"))
  cummax(ifelse(is_sign, statement, -1L)) == statement
}

# The words in lists of base classes, and in aliases and templates' arguments, which may reach one.
base_names <- function(tokens) {
  is_base <- follows(tokens, tokens == ":" & follows(tokens, tokens %in% c("struct", "class")))
  may_reach <- follows(tokens, tokens %in% c("typedef", "using", "<"))
  if (any(is_base)) unique(tokens[is_base | may_reach])
}

is_asked_for <- function(one, asked) {
  if ("operator" %in% one$head) {
    "operator" %in% asked$names || length(asked$traits) > 0L
  } else {
    any(one$names %in% asked$names)
  }
}

# The text, or "" if the function needs none.
stand_in <- function(one, file, asked, macros) {
  tokens <- file$tokens$text[one$first:one$last]
  outer <- tokens[nesting(tokens, opening_brackets, closing_brackets) == 0L]
  virtual <- intersect(outer, macros$virtual)
  asks_virtuals <- any(outer %in% c(virtual, "override", "final")) &&
    any(grepl("abstract|virtual", asked$traits))
  is_assignment <- identical(outer[match("operator", outer) + 1L], "=")
  is_wanted <- asks_virtuals | is_assignment & one$owner %in% asked$bases
  declared <- if (is_constructor(one)) {
    constructor_stand_in(one, file, asked, length(virtual) > 0L)
  } else if (is_wanted || is_asked_for(one, asked)) {
    declaration_only(one, file, asked$known())
  }
  lacks_pointer <- length(virtual) > 0L && !any(code_tokens(paste0(declared, "")) %in% virtual)
  if (lacks_pointer && asks_virtuals) check_not_pure(one, file)
  paste0("", declared, if (lacks_pointer) virtual_stand_in(one, virtual[[1L]], macros))
}

# The class keeps the hidden pointer before its data. A macro for that `word` alone may be empty.
virtual_stand_in <- function(one, word, macros) {
  is_alone <- any(vapply(macros$bodies[macros$names == word], identical, NA, "virtual"))
  sprintf("%s void cur_virtual_%d() {} ", if (is_alone) word else "virtual", one$first)
}

check_not_pure <- function(one, file) {
  if (identical(file$tokens$text[one$last - 2:0], c("=", "0", ";"))) {
    cur_abort("unsupported", sprintf(paste(
      "Device code asks whether a class is abstract, and cur cannot keep the pure virtual",
      "function at %s, line %d, which names a host's type. Write the answer out."
    ), file$label, file$tokens$line[[one$first]]))
  }
}

# Or a destructor.
is_constructor <- function(one) one$member && identical(utils::tail(one$names, 1L), one$owner)

# A class with one of those has other traits, and lets a derived class use its padding.
constructor_stand_in <- function(one, file, asked, is_virtual) {
  has_traits <- length(asked$traits) > 0L
  declared <- if (has_traits) declaration_only(one, file, asked$known())
  if (!is.null(declared) || is_virtual || !has_traits && !one$owner %in% asked$bases) {
    declared
  } else if (file$tokens$text[[one$brackets[[1L]] + 1L]] == ")" || "~" %in% one$head) {
    sprintf("%s%s() {} ", if ("~" %in% one$head) "~" else "", one$owner)
  } else {
    sprintf("%s(cur::host_type<%d, 0>); ", one$owner, one$first)
  }
}
