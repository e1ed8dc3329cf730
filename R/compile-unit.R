# The text that a compiler is given for a program.

# Makes the compiler report `code` under the name that the user knows it by.
with_line_marker <- function(code, label) {
  label <- gsub('(["\\\\])', "\\\\\\1", gsub("[\r\n]", " ", label))
  paste0('#line 1 "', label, '"\n', code)
}

program_code <- function(program) c(vapply(program$headers, `[[`, "", "code"), program$code)

program_headers <- function(program) {
  vapply(program$headers, function(header) with_line_marker(header$code, header$label), "")
}

# The lines that give a source those parts of the standard library that it gets only by naming them.
standard_lines <- function(program) {
  code <- program_code(program)
  found <- function(pattern) unique(unlist(regmatches(code, gregexpr(pattern, code, perl = TRUE))))
  everyday <- "begin|byte|clamp|data|distance|end|extent|next|prev|rank|size"
  names <- found(sprintf("std::\\K(%s)(?=(_v)?\\b)", everyday))
  has_own_parts <- length(found("(struct|class)\\s+(std::)?tuple_size\\b")) > 0L
  c(
    sprintf("#define CUR_NAMES_%s 1", names),
    if (length(names) > 0L) "#include <cur/everyday-names.h>",
    if (has_own_parts) "#include <cur/const-parts.h>"
  )
}

# The user's source as a compiler gets it, after cur's prelude and before `ending`.
translation_unit <- function(program, ending = NULL, code = program$code) {
  own_stdint <- "typedef[^;]{1,80}\\bu?int64_t\\s*;|using\\s+u?int64_t\\s*="
  has <- function(pattern) any(grepl(pattern, program_code(program), perl = TRUE))
  paste(c(
    if (has(own_stdint)) "#define CUR_OWN_STDINT",
    if (has("int_fast(16|32)_t")) "#define CUR_NAMES_FAST_INTEGERS",
    grep("^#define NDEBUG ", program$macros, value = TRUE),
    "#include <cur/prelude.h>",
    if (program$label != generated_label) {
      c("#include <cur/signature-packed.h>", "#include <cur/promotions.h>")
    },
    if (!is.null(program$left_out)) "#include <cur/program.h>",
    if (program$label != generated_label) standard_lines(program),
    with_line_marker("", "<options>"), program$macros,
    with_line_marker(code, program$label),
    with_line_marker("", "<name>"), ending, ""
  ), collapse = "\n")
}
