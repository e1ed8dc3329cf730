# What a program's kernels use. This goes by names alone, so it may find too much, but not too little.

# Namespaces that the headers for device code declare.
device_namespaces <- c("std", "cooperative_groups", "nvcuda", "wmma", "cub", "cuda", "cur")

# The `words` that the wanted device code holds, those `kernels` if only some are wanted, and the
# `namespaces` that there are.
used_by_kernels <- function(files, macros, program) {
  declarations <- unlist(lapply(files, with_words), recursive = FALSE, use.names = FALSE)
  kinds <- declaration_field(declarations, "kind", "")
  names_of <- function(chosen) unlist(lapply(declarations[chosen], `[[`, "names"))
  asked <- code_tokens(paste0(program$name, ""))
  name <- utils::tail(asked[cumsum(asked == "<") == 0L], 1L)
  aliases <- kinds == "type" & vapply(declarations, function(one) "namespace" %in% one$head, NA)
  used <- list(
    words = c(asked, if (isTRUE(program$module) && is.null(program$name)) names_of(kinds == "device variable")),
    kernels = intersect(name, names_of(kinds == "kernel")),
    namespaces = c(device_namespaces, names_of(kinds == "scope" | aliases))
  )
  roots <- Filter(function(one) is_wanted(one, used), declarations)
  whole_files <- Filter(function(file) is.null(file$declarations), files)
  start <- c(
    used$words, unlist(lapply(roots, `[[`, "words")),
    unlist(lapply(whole_files, function(file) file$tokens$text), use.names = FALSE)
  )
  named <- declarations[kinds %in% c("kernel", "device function", "device variable", "type")]
  used$words <- words_reached(start, named, macros)
  used
}

is_wanted <- function(declaration, used) {
  switch(declaration$kind,
    always = ,
    scope = TRUE,
    using = any(declaration$names %in% used$namespaces),
    kernel = length(used$kernels) == 0L || length(declaration$names) == 0L ||
      any(declaration$names %in% used$words),
    !is_host_kind(declaration$kind) && any(declaration$names %in% used$words)
  )
}

# A file's declarations, each with its `words`, but for those of its host members.
with_words <- function(file) {
  declarations <- file$declarations
  tokens <- file$tokens$text
  members <- Filter(function(one) one$member, declarations)
  tokens[in_ranges(
    length(tokens), declaration_field(members, "first", 0L), declaration_field(members, "last", 0L)
  )] <- ""
  owners <- findInterval(file$unread$first, file$tokens$first)
  lapply(declarations, function(one) {
    if (one$kind != "scope" && !is_host_kind(one$kind)) {
      unread <- file$unread$text[owners >= one$first & owners <= one$last]
      one$words <- unique(c(tokens[one$first:one$last], unread))
    }
    one
  })
}

# `start`, and the words of each declaration or macro that is named by a word found so far.
words_reached <- function(start, declarations, macros) {
  names <- lapply(declarations, `[[`, "names")
  words <- lapply(declarations, `[[`, "words")
  # Each declaration stands between its names and its words, as a number that no word looks like.
  nodes <- sprintf("#%d", seq_along(declarations))
  from <- c(unlist(names), rep(nodes, lengths(words)), rep(macros$names, lengths(macros$bodies)))
  to <- c(rep(nodes, lengths(names)), unlist(words), unlist(macros$bodies))
  repeat {
    reached <- reachable(start, from, to)
    pasted <- if ("@" %in% reached) pasted_names(setdiff(c(unlist(names), macros$names), reached), reached)
    if (length(pasted) == 0L) {
      return(reached)
    }
    start <- c(reached, pasted)
  }
}

# The `names` that a macro's `##` could make, as they begin and end with one of the `words`.
pasted_names <- function(names, words) {
  owner <- rep(seq_along(names), nchar(names) - 1L)
  at <- sequence(nchar(names) - 1L)
  begins <- owner[substring(names[owner], 1L, at) %in% words]
  names[intersect(begins, owner[substring(names[owner], at + 1L) %in% words])]
}
