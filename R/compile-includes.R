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
  find <- function(opening, name) find_header(name, c(if (opening == '"') folder, search))
  lines <- strsplit(with_probes_answered(text, find), "\n", fixed = TRUE)[[1L]]
  pattern <- '^(\\s*#\\s*include\\s*)(["<])([^">]{1,1000})[">](.*)$'
  for (i in grep(pattern, lines, perl = TRUE)) {
    parts <- regmatches(lines[[i]], regexec(pattern, lines[[i]], perl = TRUE))[[1L]]
    path <- find(parts[[3L]], parts[[4L]])
    if (is.na(path)) next
    lines[[i]] <- paste0(parts[[2L]], '"', flat_name(path, found), '"', parts[[5L]])
  }
  paste0(paste(lines, collapse = "\n"), "\n")
}

# The compiler will not see the folders, so each __has_include() of a local header becomes true.
with_probes_answered <- function(text, find) {
  if (!grepl("__has_include", text, fixed = TRUE)) {
    return(text)
  }
  probe <- '__has_include[ \t]*\\([ \t]*["<][^">\n]{1,1000}[">][ \t]*\\)'
  pattern <- sprintf("(?:%s|%s)(*SKIP)(*F)|%s", literal_pattern, comment_pattern, probe)
  places <- gregexpr(pattern, text, perl = TRUE, useBytes = TRUE)
  probes <- regmatches(text, places)[[1L]]
  headers <- as_utf8(gsub("^[^(]*\\(\\s*|.\\s*\\)$", "", probes, useBytes = TRUE))
  is_found <- !is.na(as.character(Map(find, substr(headers, 1L, 1L), substring(headers, 2L))))
  regmatches(text, places) <- list(replace(probes, is_found, "(1)"))
  as_utf8(text)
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
