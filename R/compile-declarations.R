# Finds the kernels in preprocessed C++, and what their parameters are called.
# Only names are read from the text. Types come from the compiler (compile-signature.R).

# Removes __attribute__((...)), __launch_bounds__(...), [[...]] and the like.
drop_attributes <- function(tokens) {
  following <- token_after(tokens)
  starts <- which(
    grepl("^(__\\w+__|alignas|_Pragma)$", tokens) & tokens != "__global__" & following == "(" |
      tokens == "[" & following == "["
  )
  level <- cumsum(tokens %in% c("(", "[")) - cumsum(tokens %in% c(")", "]"))
  keep <- rep(TRUE, length(tokens))
  for (start in starts) {
    span <- seq.int(start, min(start + 200L, length(tokens)))[-1L]
    end <- span[match(level[[start]] - (tokens[[start]] == "["), level[span])]
    if (!is.na(end)) keep[start:end] <- FALSE
  }
  tokens[keep]
}

# A list with one element for each kernel: its qualified `name`, whether it is a `template` or
# `overloaded` or `defined`, and the tokens of its `parameters`.
find_kernels <- function(tokens) {
  kernels <- kernel_declarations(tokens)
  # Prototypes and explicit instantiations repeat a name, perhaps without parameter names.
  kernels <- kernels[order(!vapply(kernels, `[[`, NA, "defined"), method = "shell")]
  names <- vapply(kernels, `[[`, "", "name")
  repeated <- names[duplicated(names) & vapply(kernels, `[[`, NA, "defined")]
  lapply(kernels[!duplicated(names)], function(kernel) {
    c(kernel, overloaded = kernel$name %in% repeated)
  })
}

# The same for each declaration, with all its `tokens`.
kernel_declarations <- function(tokens) {
  tokens <- drop_attributes(tokens)
  stops <- c(0L, which(tokens %in% c(";", "{", "}")), length(tokens) + 1L)
  marks <- which(tokens == "__global__")
  depth <- nesting(tokens, "{", "}")
  kernels <- lapply(marks, function(mark) {
    at <- findInterval(mark, stops)
    kernel <- read_declaration(tokens[seq.int(stops[[at]] + 1L, stops[[at + 1L]] - 1L)])
    if (!is.null(kernel)) {
      scopes <- enclosing_namespaces(tokens, depth, stops, mark)
      kernel$name <- paste(c(scopes, kernel$name), collapse = "::")
      kernel$defined <- identical(tokens[stops[[at + 1L]]], "{")
    }
    kernel
  })
  Filter(Negate(is.null), kernels)
}

read_declaration <- function(tokens) {
  after <- tokens[-seq_len(match("__global__", tokens))]
  outside <- nesting(after, "<", ">") == 0L
  open <- match(TRUE, after == "(" & outside)
  if (is.na(open)) {
    return(NULL)
  }
  before <- paste(after[seq_along(after) < open & outside], collapse = " ")
  name <- regmatches(before, regexpr("([^ ]+ :: )*[^ ]+$", before))
  inside <- after[-seq_len(open)]
  close <- match(-1L, cumsum(inside == "(") - cumsum(inside == ")"), length(inside) + 1L)
  if (length(name) == 1L && is_identifier(name)) {
    list(
      name = gsub(" ", "", name, fixed = TRUE), template = "template" %in% tokens,
      parameters = inside[seq_len(close - 1L)], tokens = tokens
    )
  }
}

enclosing_namespaces <- function(tokens, depth, stops, position) {
  scopes <- lapply(seq_len(max(depth[[position]], 0L)), function(level) {
    brace <- max(0L, which(tokens == "{" & depth == level & seq_along(tokens) < position))
    start <- stops[max(1L, match(brace, stops) - 1L)] + 1L
    heading <- tokens[seq_len(max(brace - start, 0L)) + start - 1L]
    if ("namespace" %in% heading) heading[!heading %in% c("inline", "namespace", "::")]
  })
  unlist(scopes)
}

qualifier_words <- c(
  "const", "volatile", "__restrict__", "__restrict", "__grid_constant__", "struct", "enum",
  "class", "typename"
)
builtin_type_words <- c(
  "void", "bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned"
)

# The `name` and `declared` type of each parameter; the name is NA where there is none.
read_parameters <- function(tokens) {
  if (identical(tokens, "void")) tokens <- character()
  comma <- tokens == "," & nesting(tokens, c("(", "[", "<"), c(")", "]", ">")) == 0L
  parameters <- lapply(unname(split(tokens[!comma], cumsum(comma)[!comma])), read_parameter)
  list(
    name = vapply(parameters, `[[`, "", "name"),
    declared = vapply(parameters, `[[`, "", "declared")
  )
}

read_parameter <- function(tokens) {
  tokens <- tokens[cumsum(tokens == "=") == 0L]
  words <- which(
    is_identifier(tokens) & !tokens %in% qualifier_words &
      nesting(tokens, c("[", "<"), c("]", ">")) == 0L
  )
  last <- words[length(words)]
  named <- length(words) > 1L && !tokens[[last]] %in% builtin_type_words &&
    tokens[[last - 1L]] != "::"
  type <- if (named) tokens[-last] else tokens
  type <- paste(type[!grepl("^__(restrict|grid_constant)", type)], collapse = " ")
  list(
    name = if (named) tokens[[last]] else NA_character_,
    declared = gsub(" (?=[][*&<>),]|::)|(?<=[[(<]|::) ", "", type, perl = TRUE)
  )
}

# The positions of the `known` names that `name` may stand for, with its namespace left out.
find_qualified <- function(name, known) {
  which(if (name %in% known) known == name else endsWith(known, paste0("::", name)))
}

# The kernel that `name` picks, with the C++ `expression` for it. When there is none, the source
# may simply be broken, so `check_source()` first gets the chance to say so.
choose_kernel <- function(kernels, name, check_source) {
  refuse <- function(...) {
    check_source()
    cur_abort("argument", paste0(...))
  }
  is_defined <- vapply(kernels, `[[`, NA, "defined")
  if (is.null(name) && any(is_defined)) kernels <- kernels[is_defined]
  known <- vapply(kernels, `[[`, "", "name")
  listing <- trim_long_lines(paste0('"', known, '"', collapse = ", "))
  if (length(known) == 0L) {
    refuse("The source has no kernel. Declare one as `__global__ void name(...)`.")
  }
  if (is.null(name) && length(known) > 1L) {
    refuse("The source has several kernels. Choose one with `name`: ", listing, ".")
  }
  name <- if (is.null(name)) known else sub("^::", "", trimws(name))
  plain <- sub(" *<.*", "", name)
  hits <- find_qualified(plain, known)
  if (length(hits) != 1L) {
    refuse('The source has no single kernel called "', plain, '". It has ', listing, ".")
  }
  kernel <- kernels[[hits]]
  problem <- kernel_problem(kernel, plain, has_arguments = plain != name)
  if (!is.null(problem)) refuse(problem)
  kernel$expression <- paste0(kernel$name, substring(name, nchar(plain) + 1L))
  kernel
}

# Why the kernel cannot be had by this `name`, or NULL.
kernel_problem <- function(kernel, name, has_arguments) {
  if (!kernel$defined) {
    paste0("`", name, "` is only declared in this source. Load the file that defines it.")
  } else if (has_arguments) {
    NULL
  } else if (kernel$template) {
    paste0("`", name, "` is a template. Give its arguments in `name`, as in \"", name, "<float>\".")
  } else if (kernel$overloaded) {
    paste0("Several kernels are called `", name, "`. Give each a name of its own.")
  }
}
