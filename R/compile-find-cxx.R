# Finding the C++ compiler that builds kernels for the CPU device.

compiler_state <- new.env(parent = emptyenv())

# For cuda_sitrep(): list(found, path, version, sought, remedy).
compiler_status <- function() {
  compiler <- find_compiler()
  found <- !is.na(compiler$path)
  version <- if (found) command_output(compiler$path, c(compiler$arguments, "--version"))[1L]
  list(
    found = found, path = compiler$path, version = if (found) version else NA_character_,
    sought = compiler$sought, remedy = if (found) NA_character_ else compiler_remedy
  )
}

compiler_remedy <- "Install one, for example with `sudo apt-get install g++`."

require_compiler <- function() {
  compiler <- find_compiler()
  if (is.na(compiler$path)) {
    cur_abort("compile", paste0(
      "The CPU device needs a C++ compiler to build a kernel, and none was found (sought: ",
      paste(compiler$sought, collapse = ", "), "). ", compiler_remedy
    ), sought = compiler$sought)
  }
  compiler
}

# R's own choice comes first. It may be several words, as in "ccache g++ -m64".
find_compiler <- function() {
  if (is.null(compiler_state$configured)) {
    answer <- command_output(file.path(R.home("bin"), "R"), c("CMD", "config", "CXX17"))
    compiler_state$configured <- trimws(utils::tail(answer, 1L))
  }
  sought <- setdiff(c(compiler_state$configured, "g++", "clang++", "c++"), "")
  for (words in strsplit(sought, " +")) {
    path <- find_program(words[[1L]])
    if (!is.na(path)) {
      return(list(path = path, arguments = words[-1L], sought = sought))
    }
  }
  list(path = NA_character_, sought = sought)
}

# Sys.which() would start a process, and needs `which`.
find_program <- function(name) {
  paths <- if (grepl("/", name, fixed = TRUE)) name else file.path(path_variable("PATH"), name)
  paths[is_file(paths) & file.access(paths, 1L) == 0L][1L]
}

command_output <- function(command, arguments) {
  output <- tempfile("cur-output", tempdir(check = TRUE))
  on.exit(unlink(output))
  succeeded <- run_command(shQuote(command), arguments, "2>/dev/null >", shQuote(output))
  if (succeeded) readLines(output, warn = FALSE) else character()
}

# Whether the shell command made of these words succeeded. Unlike system2(), it heeds Ctrl-C.
run_command <- function(...) native(C_run_command, paste(c(...), collapse = " "))
