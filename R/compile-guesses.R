# What nvcc would make of a whole program, where cur can only guess. A program that does not compile
# with the guesses is tried without them.

# Among the names that a program is to go without, this stands for them.
guesses <- "<guesses>"

with_guesses <- function(files) {
  lapply(with_specialisations(with_promised_definitions(files)), with_deduction_guides)
}

# A specialisation need not repeat its template's __device__. Unless that is evidently the host's,
# it is kept, or a kernel would call the general case.
with_specialisations <- function(files) {
  is_special <- function(one, file) {
    identical(file$tokens$text[one$first + 0:2], c("template", "<", ">"))
  }
  names_of <- function(kind) {
    unlist(lapply(unname(files), function(file) {
      general <- Filter(function(one) one$kind == kind && !is_special(one, file), file$declarations)
      lapply(general, `[[`, "names")
    }))
  }
  of_host <- setdiff(names_of("host function"), names_of("device function"))
  lapply(files, function(file) {
    is_kept <- function(one) {
      one$kind == "host function" && is_special(one, file) && !all(one$names %in% of_host)
    }
    with_kind(file, vapply(file$declarations, is_kept, NA), "device function")
  })
}

# Each is kept with its class, although it may be for a host's constructor.
with_deduction_guides <- function(file) {
  is_guide <- function(one) one$kind == "host function" && is_deduction_guide(one$head)
  with_kind(file, vapply(file$declarations, is_guide, NA), "type")
}

# It looks like a function that gives a class of its own name.
is_deduction_guide <- function(head) {
  head <- head[!head %in% c("template", "explicit")]
  identical(head, c(head[1L], "(", "->", head[1L], ";"))
}

# Under nvcc a program has __GNUC__, and may choose a struct's alignment by it. NVIDIA's headers
# fail if NVRTC has that macro, so the program's own conditions ask for another.
with_host_compiler <- function(code) {
  condition <- "(?m)(^[ \t]*#[ \t]*(el)?if|\\G(?!\\A))(?:\\\\\n|[^\n])*?\\K\\b__GNUC__\\b"
  gsub(condition, "CUR_GNUC", code, perl = TRUE)
}

is_prototype <- function(declaration) {
  declaration$kind %in% c("device function", "always") && length(declaration$brackets) > 0L &&
    !"{" %in% declaration$head
}

# A function that was declared __device__ is device code, even if its definition does not say so.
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

# A function's class, name and types of parameters, and whether it is const.
signature_key <- function(declaration, file) {
  tokens <- file$tokens$text
  opens <- declaration$brackets
  # The first brackets of `operator()` are its name.
  open <- opens[[min(length(opens), 1L + identical(tokens[opens[[1L]] - 1L], "operator"))]]
  before <- outline(tokens[seq.int(declaration$first, open)])
  start <- min(which(before %in% c("operator", "~")), length(before) - 1L)
  owner <- if (declaration$member && !"friend" %in% declaration$head) {
    declaration$owner
  } else if (identical(before[start - 1L], "::")) {
    before[start - 2L]
  }
  after <- tokens[seq.int(open, declaration$last)]
  close <- bracket_ends(after)[[1L]]
  inside <- after[seq_len(close - 1L)][-1L]
  types <- read_parameters(inside[inside != "const"])$declared
  name <- before[seq_along(before) >= start]
  paste(c(owner, name, types, intersect(after[close + 1L], "const")), collapse = " ")
}
