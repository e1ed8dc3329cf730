# A program may ask for a macro of one of the system's headers, as in `#ifndef LINE_MAX`. Device
# code cannot have those headers, and would take another branch than under nvcc. So each #include of
# one becomes that of a small header, which also defines those macros as the C++ compiler sees them.

with_system_macros <- function(program) {
  tokens <- unlist(lapply(program_code(program), function(code) lex_code(code)$text))
  directives <- tokens[startsWith(tokens, "#")]
  includes <- unique(included_names(directives))
  is_plain <- grepl("^<\\w[\\w/]*([.]h)?>$", includes, perl = TRUE)
  includes <- includes[is_plain & is.na(header_use(includes))]
  tested <- if (length(includes) > 0L) tested_macros(read_directives(directives))
  if (length(tested) == 0L || is.na(find_compiler()$path)) {
    return(program)
  }
  # Usually none has any, which one run shows.
  if (identical(system_macros(includes, tested), character())) {
    return(program)
  }
  for (include in includes) {
    definitions <- system_macros(include, tested)
    if (length(definitions) > 0L) program <- with_macros_after(program, include, definitions)
  }
  program
}

# Without those that describe the C++ library, of which device code has cur's own.
tested_macros <- function(directives) {
  words <- unique(unlist(directives$tokens[grepl("^(el)?if", directives$keyword)]))
  is_name <- grepl("^[A-Za-z_]\\w*$", words, perl = TRUE)
  words[is_name & !grepl("^(defined$|__has_|__cpp_lib|_+GLIBCXX|_LIBCPP)", words)]
}

# The definition of each of the macros that the `includes` make, unless it names their host code.
# NULL if the compiler cannot read one of them.
system_macros <- function(includes, names) {
  input <- tempfile("cur-macros", tempdir(check = TRUE), ".cpp")
  on.exit(unlink(input))
  writeLines(con = input, c(
    sprintf("#ifdef %1$s\n#define CUR_HAD_%1$s\n#endif", names),
    sprintf("#if __has_include(%1$s)\n#include %1$s\n#endif", includes), '"cur macros"',
    sprintf('#if defined %1$s && !defined CUR_HAD_%1$s\n"%1$s" %1$s\n#endif', names)
  ))
  compiler <- find_compiler()
  lines <- command_output(compiler$path, c(compiler$arguments, "-std=c++17 -E -P", shQuote(input)))
  start <- match('"cur macros"', lines)
  if (is.na(start)) {
    return(NULL)
  }
  lines <- lines[-seq_len(start)]
  is_constant <- vapply(lines, function(line) !any(is_identifier(code_tokens(line))), NA)
  sub('^"(\\w+)"(.*)', "#ifndef \\1\n#define \\1 \\2\n#endif\n", lines[is_constant])
}

with_macros_after <- function(program, include, definitions) {
  name <- sprintf("h%d_system_macros.h", length(program$headers) + 1L)
  pattern <- sprintf("(?m)^[ \t]*#[ \t]*include[ \t]*\\K\\Q%s\\E", include)
  code <- c(lapply(program$headers, `[[`, "code"), source = program$code)
  rewrite <- function(code) gsub(pattern, dQuote(name, FALSE), code, perl = TRUE)
  program <- with_code(program, lapply(code, rewrite))
  own <- paste0("#include ", include, "\n", paste(definitions, collapse = ""))
  program$headers[[name]] <- list(label = include, code = own)
  program
}
