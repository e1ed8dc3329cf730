# Files and search paths.

is_file <- function(path) file.exists(path) & !dir.exists(path)

write_bytes <- function(bytes, path) {
  connection <- file(path, "wb", raw = TRUE)
  on.exit(close(connection))
  writeBin(bytes, connection)
}

write_text <- function(text, path) writeLines(text, path, sep = "", useBytes = TRUE)

path_variable <- function(name) setdiff(strsplit(Sys.getenv(name), ":", fixed = TRUE)[[1L]], "")
