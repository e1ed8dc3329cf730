# A program is everything needed to compile a kernel on any machine, as plain data: the source,
# a copy of each local header, the kernel's name and the options. It is the cache key, and it is
# what saveRDS() keeps, so a change to its fields needs a new `program_version`.
# That of a module, or of one of its kernels, also has `module = TRUE`.

program_version <- 1L

# Of a source and its local headers together.
source_limit <- 4 * 2^20
nesting_limit <- 5000L

# `source` is text or `file` a path. `label` stands for a text source in the compiler's messages.
kernel_program <- function(source = NULL, file = NULL, name = NULL, options = NULL,
                           label = "<source>") {
  check_kernel_name(name)
  options <- parse_kernel_options(options)
  if (is.null(source) == is.null(file)) {
    cur_abort("argument", "Give the kernel either as text in `source` or as a path in `file`.")
  }
  if (is.null(file)) {
    text <- source_text(source)
    folder <- getwd()
  } else {
    label <- source_path(file)
    text <- read_source(label)
    folder <- dirname(label)
  }
  bundle <- bundle_includes(text, folder, options$include)
  list(
    version = program_version, label = path_after_install(label), text = text, code = bundle$code,
    headers = bundle$headers, name = name, macros = options$macros, options = options$other
  )
}

# R installs a package in a staging folder and then moves it, and refuses one whose objects hold the
# staging path. So a kernel made at the top level of a package must hold the final path. R finds the
# staging path by searching for the folder's name, which this pattern therefore must not spell out.
path_after_install <- function(path) sub("/0{2}LOCK[^/]*/0{2}new/", "/", path)

is_whole_module <- function(program) isTRUE(program$module) && is.null(program$name)

check_kernel_name <- function(name) {
  pattern <- "^ *(::)?[\\pL_][\\pL0-9_:]* *(<[][\\pL0-9_:<>,*+() -]*>)? *$"
  is_name <- is_string(name) && nchar(name) <= 1000L && grepl(pattern, enc2utf8(name), perl = TRUE)
  if (!is.null(name) && !is_name) {
    cur_abort("argument", '`name` must be one C++ name, such as "scale" or "scale<float>".')
  }
}

check_source_size <- function(bytes) {
  if (bytes > source_limit) {
    cur_abort("argument", paste0(
      "The source is over the limit of ", source_limit / 2^20, " MiB, local headers included. ",
      "Pass large tables to the kernel as buffers."
    ))
  }
}

source_text <- function(source) {
  if (!is.character(source) || length(source) == 0L || anyNA(source)) {
    cur_abort("argument", "`source` must be CUDA C++, as a string or a vector of lines with no NA.")
  }
  check_source_size(length(source))
  check_source_size(sum(as.double(nchar(source, "bytes"))))
  lines <- lapply(source, function(line) c(charToRaw(line), as.raw(10L)))
  text <- decode_source(unlist(lines, use.names = FALSE), "`source`")
  if (grepl("^[^\n;{]*[.](cu|cuh|cpp|h)\n$", text, perl = TRUE, ignore.case = TRUE)) {
    cur_abort("argument", paste0(
      "`source` looks like a path. Use `file = ", encodeString(trimws(text), quote = '"'), "`."
    ))
  }
  text
}

source_path <- function(file) {
  if (!is_string(file) || nchar(file, "bytes") > 4000L) {
    cur_abort("argument", "`file` must be one path.")
  }
  if (!is_file(file)) {
    cur_abort("argument", paste0(
      "There is no file ", encodeString(file, quote = '"'), ". Check `file`; the working ",
      "directory is ", getwd(), "."
    ))
  }
  normalizePath(file)
}

read_bytes <- function(path, n = file.size(path)) {
  connection <- file(path, "rb", raw = TRUE)
  on.exit(close(connection))
  readBin(connection, "raw", n)
}

read_source <- function(path) {
  check_source_size(file.size(path))
  if (file.access(path, 4L) != 0L) {
    cur_abort("argument", paste0("Cannot read ", path, ". Check its permissions."))
  }
  decode_source(read_bytes(path), path)
}

# UTF-8 text with Unix line ends and a final newline, from whatever an editor saved.
decode_source <- function(bytes, what) {
  starts_with <- function(...) identical(bytes[seq_len(...length())], as.raw(c(...)))
  if (starts_with(0xff, 0xfe) || starts_with(0xfe, 0xff)) {
    bytes <- iconv(list(bytes), "UTF-16", "UTF-8", sub = "?", toRaw = TRUE)[[1L]]
  }
  if (starts_with(0xef, 0xbb, 0xbf)) bytes <- bytes[-(1:3)]
  if (any(bytes == as.raw(0L))) {
    cur_abort("argument", paste0(what, " is not text: it holds zero bytes. Save it as UTF-8."))
  }
  text <- rawToChar(bytes)
  if (!validUTF8(text)) text <- iconv(text, "CP1252", "UTF-8", sub = "?")
  text <- gsub("\r\n?", "\n", text, perl = TRUE, useBytes = TRUE)
  # Code pasted from a web page is often indented with no-break spaces.
  text <- gsub("\\xc2\\xa0", " ", text, perl = TRUE, useBytes = TRUE)
  text <- as_utf8(sub("\\x1a\\s*$", "", text, perl = TRUE, useBytes = TRUE))
  if (endsWith(text, "\n")) text else paste0(text, "\n")
}

as_utf8 <- function(text) {
  Encoding(text) <- "UTF-8"
  text
}

# Sorts compiler options into folders to search, lines that define macros, and the rest.
# Macros become lines so that they apply to the user's code and not to cur's own headers.
parse_kernel_options <- function(options) {
  if (is.null(options) || identical(options, character())) {
    return(list(include = character(), macros = character(), other = character()))
  }
  check_option_text(options)
  options <- split_options(options)
  options <- sub("^--include-path[= ]", "-I", options)
  options <- sub("^--define-macro[= ]", "-D", options)
  options <- sub("^--undefine-macro[= ]", "-U", options)
  check_option_forms(options)
  flag <- substr(options, 1L, 2L)
  value <- trimws(substring(options, 3L))
  defined <- ifelse(grepl("=", value), sub("=", " ", value), paste(value, "1"))
  macros <- ifelse(flag == "-D", paste("#define", defined), paste("#undef", value))
  include <- normalizePath(value[flag == "-I"], mustWork = FALSE)
  toolkit <- is_toolkit_include(include)
  list(
    include = include[!toolkit],
    macros = macros[flag %in% c("-D", "-U")],
    other = c(options[!flag %in% c("-I", "-D", "-U")], sprintf("-I%s", include[toolkit]))
  )
}

check_option_text <- function(options) {
  if (!is.character(options) || anyNA(options) || !all(validEnc(options)) ||
        any(nchar(options, "bytes") > 4000L | grepl("[\r\n]", options))) {
    cur_abort("argument", '`options` must be compiler options, such as c("-DN=16", "-lineinfo").')
  }
}

# Takes "-DA -DB" and c("-I", "folder") as a shell would, while leaving spaces in values alone.
split_options <- function(options) {
  options <- unlist(strsplit(trimws(options), " +(?=-[-A-Za-z])", perl = TRUE), use.names = FALSE)
  bare <- which(options[-length(options)] %in% c("-I", "-D", "-U"))
  options[bare] <- paste0(options[bare], options[bare + 1L])
  options[setdiff(seq_along(options), bare + 1L)]
}

check_option_forms <- function(options) {
  refuse <- function(pattern, remedy) {
    bad <- grep(pattern, options, value = TRUE, perl = TRUE)
    if (length(bad) > 0L) {
      cur_abort("argument", paste0("Cannot use `", bad[[1L]], "` in `options`. ", remedy))
    }
  }
  refuse("^[^-]", "Each option starts with a dash.")
  refuse("^-[DU](?! *[A-Za-z_])", "Write it as -DNAME or -DNAME=value.")
  refuse("^-I$", "Write it as -Ifolder.")
  refuse("^(-include|--pre-include)", "Use #include in the source.")
}

# In place of a file's name, for source that cur wrote.
generated_label <- "<translated>"
