# A host's variable or type in a namespace or a class hides any other of its name. Were it just left
# out, device code would find that other. So it leaves a declaration of which any use is an error.

# For each file, the `names`, the `text` of each one's declaration, and the byte `at` which it goes.
# Only the `words` of device code need one.
find_hiding <- function(files, wanted, words) {
  kept_of <- function(file, is_wanted) {
    Filter(function(one) one$kind != "scope", file$declarations[is_wanted])
  }
  kept <- Map(kept_of, files, wanted)
  staying <- unlist(lapply(unlist(kept, recursive = FALSE), qualified_names))
  in_file <- function(file, kept) {
    is_kept <- tokens_of(file, kept)
    names_of <- function(one) {
      is_alone <- if (one$member) is_kept[[one$first]] else !qualified_names(one) %in% staying
      intersect(one$names[is_alone], new_names(one, file$tokens$text))
    }
    hiders <- Filter(may_hide, file$declarations[declares_any(file$declarations, words)])
    names <- lapply(lapply(hiders, names_of), intersect, words)
    hiders <- rep(hiders, lengths(names))
    last <- declaration_field(hiders, "last", 0L)
    semicolon <- last + (file$tokens$text[last] != ";")
    list(
      names = unlist(names), text = as.character(Map(unusable_declaration, unlist(names), hiders)),
      at = file$tokens$last[semicolon] + 1L
    )
  }
  Map(in_file, files, kept)
}

qualified_names <- function(one) {
  paste(paste(one$namespace, collapse = "::"), one$names, sep = "::", recycle0 = TRUE)
}

# Under nvcc, device code cannot call a host's function, and so cannot mean one.
may_hide <- function(one) {
  is_in_class <- one$member && !is.null(one$owner)
  one$kind == "host variable" && !has_parameter_list(one$head) && !"friend" %in% one$head &&
    (is_in_class || length(one$namespace) > 0L)
}

# Without the names that it only defines or specialises, as in `int Log::count = 0;`.
new_names <- function(one, tokens) {
  own <- tokens[one$first:one$last]
  if (";" %in% tokens[one$last + 0:1]) own[token_before(own) != "::" & token_after(own) != "<"]
}

# In `name::member`, C++ looks past a function, but not past a class.
unusable_declaration <- function(name, one) {
  is_type <- any(one$head %in% c("typedef", "using", class_words))
  sprintf(
    " %svoid %s(cur::host_type<%d, 0>) = delete; ",
    if (is_type) sprintf("struct %s; ", name) else "", name, one$first
  )
}
