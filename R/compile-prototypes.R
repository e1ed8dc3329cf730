# A function that was declared __device__ is device code, even if its definition does not say so.

is_prototype <- function(declaration) {
  declaration$kind %in% c("device function", "always") && length(declaration$brackets) > 0L &&
    !"{" %in% declaration$head
}

# The `files`, with each such definition of the kind that its prototype has.
with_promised_definitions <- function(files) {
  prototypes <- unlist(lapply(unname(files), `[[`, "prototypes"), recursive = FALSE)
  promised <- lapply(files, function(file) vapply(file$prototypes, signature_key, "", file))
  names <- unlist(lapply(prototypes, `[[`, "names"))
  lapply(files, function(file) {
    is_host <- declaration_field(file$declarations, "kind", "") == "host function" &
      !declaration_field(file$declarations, "member", NA)
    chosen <- which(is_host & declares_any(file$declarations, names))
    found <- match(vapply(file$declarations[chosen], signature_key, "", file), unlist(promised))
    for (k in which(!is.na(found))) {
      file$declarations[[chosen[[k]]]]$kind <- prototypes[[found[[k]]]]$kind
    }
    file
  })
}

# A function's class, name and types of parameters, as they are written.
signature_key <- function(declaration, file) {
  tokens <- file$tokens$text
  opens <- declaration$brackets
  # The first brackets of `operator()` are its name.
  open <- opens[[min(length(opens), 1L + identical(tokens[opens[[1L]] - 1L], "operator"))]]
  before <- outline(tokens[seq.int(declaration$first, open)])
  start <- min(which(before %in% c("operator", "~")), length(before) - 1L)
  owner <- if (declaration$member) {
    declaration$owner
  } else if (identical(before[start - 1L], "::")) {
    before[start - 2L]
  }
  after <- tokens[seq.int(open, declaration$last)]
  inside <- after[seq_len(match(0L, cumsum(after == "(") - cumsum(after == ")")) - 1L)][-1L]
  name <- before[seq_along(before) >= start]
  paste(c(owner, name, read_parameters(inside)$declared), collapse = " ")
}
