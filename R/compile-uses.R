# What a program's kernels use. This goes by names alone, so it may find more than they need.

device_kinds <- c("kernel", "device function", "device variable")

# Namespaces that the headers for device code declare.
device_namespaces <- c("std", "cooperative_groups", "nvcuda", "wmma", "cub", "cuda", "cur")

# The `words` that the wanted device code holds, those `kernels` if only some are wanted, and the
# `namespaces` that there are. Any `more` words count as wanted too.
used_by_kernels <- function(files, macros, program, more = NULL) {
  declarations <- unlist(lapply(files, with_words), recursive = FALSE, use.names = FALSE)
  kinds <- declaration_field(declarations, "kind", "")
  names_of <- function(chosen) unlist(lapply(declarations[chosen], `[[`, "names"))
  asked <- code_tokens(paste0(program$name, ""))
  name <- utils::tail(asked[cumsum(asked == "<") == 0L], 1L)
  aliases <- kinds == "type" & vapply(declarations, function(one) "namespace" %in% one$head, NA)
  in_macros <- unlist(Filter(function(body) "namespace" %in% body, macros$bodies))
  is_texture <- vapply(declarations, function(one) any(one$head %in% texture_words), NA)
  is_reachable <- kinds == "device variable" & !is_texture & is_whole_module(program)
  used <- list(
    words = c(asked, more, names_of(is_reachable)),
    kernels = intersect(name, names_of(kinds == "kernel")),
    namespaces = c(device_namespaces, names_of(kinds == "scope" | aliases), in_macros)
  )
  roots <- declarations[are_wanted(declarations, used, macros)]
  whole_files <- Filter(function(file) is.null(file$declarations), files)
  start <- c(
    used$words, unlist(lapply(roots, `[[`, "words")),
    unlist(lapply(whole_files, function(file) file$tokens$text), use.names = FALSE)
  )
  named <- declarations[kinds %in% c(device_kinds, "type")]
  used$words <- words_reached(start, named, macros)
  used
}

# Whether each declaration has a name among the `words`.
declares_any <- function(declarations, words) {
  names <- lapply(declarations, `[[`, "names")
  seq_along(names) %in% rep(seq_along(names), lengths(names))[unlist(names) %in% words]
}

# Whether each declaration is to stay. Device code whose name comes from a macro always does, since
# its real name is not known.
are_wanted <- function(declarations, used, macros) {
  kinds <- declaration_field(declarations, "kind", "")
  is_unnamed <- lengths(lapply(declarations, `[[`, "names")) == 0L |
    declares_any(declarations, macros$names)
  kinds %in% c("always", "scope") |
    kinds == "using" & vapply(declarations, is_within, NA, used$namespaces) |
    kinds == "kernel" & length(used$kernels) == 0L |
    kinds %in% device_kinds & is_unnamed |
    kinds %in% c(device_kinds, "type") & declares_any(declarations, used$words)
}

# In `using namespace cv::cuda`, each name must be one of the `namespaces`.
is_within <- function(directive, namespaces) {
  all(directive$head %in% c(namespaces, "using", "namespace", "::", ";"))
}

# A file's declarations, each with its `words`, but for those of its host members.
with_words <- function(file) {
  tokens <- file$tokens$text
  tokens[tokens_of(file, Filter(function(one) one$member, file$declarations))] <- ""
  # A friend need not be there.
  is_friend <- tokens %in% c("struct", "class") & token_before(tokens) == "friend" &
    token_after(tokens, 2L) == ";"
  tokens[which(is_friend) + 1L] <- ""
  # For each token, how many of those that were not read come before it.
  unread <- findInterval(c(file$tokens$first, Inf), as.double(file$unread$first))
  lapply(file$declarations, function(one) {
    if (one$kind != "scope" && !is_host_kind(one$kind)) {
      skipped <- unread[[one$first]] + seq_len(unread[[one$last + 1L]] - unread[[one$first]])
      own <- c(tokens[one$first:one$last], file$unread$text[skipped])
      one$words <- unique(c(own, implied_words(own)))
    }
    one
  })
}

# The names that C++ looks for although the code does not write them: for a loop over a range, a
# structured binding, and a trait's short form.
implied_words <- function(tokens) {
  c(
    if ("for" %in% tokens && ":" %in% tokens) c("begin", "end"),
    if ("auto" %in% tokens && is_binding(tokens)) c("tuple_size", "tuple_element", "get"),
    sub("_[tv]$", "", grep("^(is|tuple|common|make)_.*_[tv]$", tokens, value = TRUE))
  )
}

is_binding <- function(tokens) {
  tokens <- tokens[!tokens %in% c("const", "&", "&&")]
  any(tokens == "auto" & token_after(tokens) == "[")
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
    others <- setdiff(c(unlist(names), macros$names), reached)
    pasted <- if ("@" %in% reached) pasted_names(others, reached)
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

# The words in `start`, and all that the edges from `from` to `to` lead to.
reachable <- function(start, from, to) {
  words <- unique(c(start, from, to))
  targets <- split(match(to, words), factor(match(from, words), seq_along(words)))
  reached <- logical(length(words))
  newest <- match(start, words)
  while (length(newest) > 0L) {
    reached[newest] <- TRUE
    newest <- unique(unlist(targets[newest], use.names = FALSE))
    newest <- newest[!reached[newest]]
  }
  as.character(words[reached])
}

# The `name` of each kernel that no macro names, and the same `qualified` by its namespace.
kernel_names <- function(files, macros) {
  declarations <- unlist(lapply(unname(files), `[[`, "declarations"), recursive = FALSE)
  is_named <- function(one) one$kind == "kernel" && !all(one$names %in% macros$names)
  qualify <- function(one) paste(c(one$namespace, utils::tail(one$names, 1L)), collapse = "::")
  qualified <- unique(vapply(Filter(is_named, declarations), qualify, ""))
  list(name = sub(".*::", "", qualified), qualified = qualified)
}

# For each type or constant, its `names`, its `file`, its first and last `lines`, and whether it
# `has_unusable` names: see R/compile-hiding.R.
type_places <- function(file, unusable) {
  so_far <- cumsum(c(0L, file$tokens$text %in% unusable))
  lapply(Filter(function(one) one$kind == "type", file$declarations), function(one) {
    list(
      names = one$names, file = file$label, lines = file$tokens$line[c(one$first, one$last)],
      has_unusable = so_far[[one$last + 1L]] > so_far[[one$first]]
    )
  })
}
