# Local headers are copied into the program when it is made. The cache then notices a changed
# header, and a saved kernel needs no files. Each copy gets a flat name, and the #include lines
# are rewritten to match, so that no compiler has to search for one.

package_include <- function(...) file.path(getNamespaceInfo("cur", "path"), "include", ...)

# NVIDIA's headers are large and belong to the compiler, so they are searched and not copied.
is_toolkit_include <- function(folder) {
  file.exists(file.path(folder, "cuda_fp16.h")) | dir.exists(file.path(folder, "cuda", "std"))
}

# Returns the rewritten `code`, and `headers`: by flat name, each one's `label` and `code`.
bundle_includes <- function(text, folder, search) {
  found <- new.env(parent = emptyenv())
  found$paths <- character()
  search <- c(search, package_include())
  code <- rewrite_includes(text, folder, search, found)
  bytes <- nchar(text, "bytes")
  headers <- list()
  while (length(headers) < length(found$paths)) {
    path <- found$paths[length(headers) + 1L]
    check_source_size(bytes <- bytes + file.size(path))
    headers[[names(path)]] <- list(
      label = path_after_install(unname(path)),
      code = rewrite_includes(read_source(path), dirname(path), search, found)
    )
  }
  list(code = code, headers = headers)
}

# An #include that names no file is left as it is: it may be a standard header, or inside #if 0.
rewrite_includes <- function(text, folder, search, found) {
  if (!grepl("include", text, fixed = TRUE)) {
    return(text)
  }
  lines <- strsplit(text, "\n", fixed = TRUE)[[1L]]
  pattern <- '^(\\s*#\\s*include\\s*)(["<])([^">]{1,1000})[">](.*)$'
  for (i in grep(pattern, lines, perl = TRUE)) {
    parts <- regmatches(lines[[i]], regexec(pattern, lines[[i]], perl = TRUE))[[1L]]
    path <- find_header(parts[[4L]], c(if (parts[[3L]] == '"') folder, search))
    if (is.na(path)) next
    lines[[i]] <- paste0(parts[[2L]], '"', flat_name(path, found), '"', parts[[5L]])
  }
  paste0(paste(lines, collapse = "\n"), "\n")
}

find_header <- function(name, folders) {
  name <- gsub("\\", "/", name, fixed = TRUE)
  # The bytes as written name the file, whatever the locale.
  Encoding(name) <- "unknown"
  paths <- if (startsWith(name, "/")) name else paste0(folders, "/", name)
  paths <- paths[is_file(paths)]
  if (length(paths) == 0L) NA_character_ else normalizePath(paths[[1L]])
}

flat_name <- function(path, found) {
  if (!path %in% found$paths) {
    plain <- gsub("[^A-Za-z0-9._-]", "_", basename(path), useBytes = TRUE)
    found$paths[[sprintf("h%d_%s", length(found$paths) + 1L, plain)]] <- path
  }
  names(found$paths)[match(path, found$paths)]
}

# Makes the compiler report `code` under the name that the user knows it by.
with_line_marker <- function(code, label) {
  label <- gsub('(["\\\\])', "\\\\\\1", gsub("[\r\n]", " ", label))
  paste0('#line 1 "', label, '"\n', code)
}

program_code <- function(program) c(vapply(program$headers, `[[`, "", "code"), program$code)

program_headers <- function(program) {
  vapply(program$headers, function(header) with_line_marker(header$code, header$label), "")
}

# The lines that give a source the stand-ins for the standard library that it asks for. They come
# before its own macros, which might have the names of their templates' parameters.
standard_lines <- function(program) {
  code <- program_code(program)
  found <- function(pattern) unique(unlist(regmatches(code, gregexpr(pattern, code, perl = TRUE))))
  everyday <- "begin|byte|clamp|data|distance|end|extent|next|prev|rank|size"
  names <- found(sprintf("std::\\K(%s)(?=(_v)?\\b)", everyday))
  templates <- "algorithm|array|functional|limits|type_traits|utility|bits/stdc[+][+][.]h"
  c(
    sprintf("#include %s", found(sprintf("(?m)^[ \t]*#[ \t]*include[ \t]*\\K<(%s)>", templates))),
    sprintf("#define CUR_NAMES_%s 1", names),
    if (length(names) > 0L) "#include <cur/everyday-names.h>",
    if (length(found("(struct|class)\\s+(std::)?tuple_size\\b")) > 0L) "#include <cur/const-parts.h>"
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
