# Compiled code, kept in memory and on disk. The disk is only ever a short cut: whatever goes
# wrong with it, the kernel is compiled afresh.
#
# A file is a checksum followed by the serialised entry. It appears by a rename, so other
# processes see all of it or none. The entry holds its whole key, so a name that collides is a miss.

cache_format <- 1L
cache_limits <- list(memory_bytes = 64 * 2^20, disk_bytes = 256 * 2^20, disk_files = 2000L)

kernel_cache <- new.env(parent = emptyenv())

forget_compiled_kernels <- function() {
  kernel_cache$entries <- new.env(parent = emptyenv())
  kernel_cache$bytes <- 0
}
forget_compiled_kernels()

# `compile()` returns a list whose `compiler` is the path of the compiler that made it.
cached_compilation <- function(key, compile) {
  # `key` is still unevaluated, so this also times the translation that it may need.
  began <- clock()
  on.exit(native(C_profile_compiled, clock() - began))
  key <- list(cache_format, installation_stamp(), key)
  # Version 2 writes equal values as equal bytes, however R happens to store them.
  name <- paste(checksum(serialize(key, NULL, version = 2L)), collapse = "")
  entry <- kernel_cache$entries[[name]]
  if (identical(entry$key, key)) {
    return(entry$value)
  }
  path <- file.path(cache_folder(), paste0(name, ".kernel"))
  entry <- quietly(read_cache_entry(path, key))
  if (is.null(entry)) {
    value <- compile()
    entry <- list(key = key, value = value, compiler = file_stamp(value$compiler))
    quietly(write_cache_entry(path, entry))
  }
  remember_entry(name, entry)
  entry$value
}

file_stamp <- function(paths) {
  info <- file.info(paths, extra_cols = FALSE)
  c(info$size, as.double(info$mtime))
}

# Changes whenever cur is installed, and with it perhaps the headers or the code around a kernel.
installation_stamp <- function() {
  if (is.null(kernel_cache$installation)) {
    kernel_cache$installation <- file_stamp(package_include("cur", "prelude.h"))
  }
  kernel_cache$installation
}

cache_folder <- function() {
  folder <- setting("cache_dir")
  if (is.null(folder)) {
    return(file.path(tools::R_user_dir("cur", "cache"), "kernels"))
  }
  if (!is_string(folder) || !nzchar(folder)) {
    cur_abort("argument", "The option cur.cache_dir must be the path of a folder.")
  }
  folder
}

remember_entry <- function(name, entry) {
  bytes <- as.double(utils::object.size(entry))
  if (kernel_cache$bytes + bytes > cache_limits$memory_bytes) forget_compiled_kernels()
  kernel_cache$bytes <- kernel_cache$bytes + bytes
  kernel_cache$entries[[name]] <- entry
}

read_cache_entry <- function(path, key) {
  size <- file.size(path)
  if (is.na(size) || size > cache_limits$disk_bytes) {
    return(NULL)
  }
  connection <- file(path, "rb", raw = TRUE)
  on.exit(close(connection))
  expected <- readBin(connection, "raw", 8L)
  payload <- readBin(connection, "raw", size - 8L)
  entry <- if (identical(checksum(payload), expected)) unserialize(payload)
  if (identical(entry$key, key) && identical(entry$compiler, file_stamp(entry$value$compiler))) {
    Sys.setFileTime(path, Sys.time())
    entry
  }
}

write_cache_entry <- function(path, entry) {
  dir.create(dirname(path), recursive = TRUE, mode = "0700")
  partial <- tempfile(paste0(basename(path), "-"), dirname(path))
  on.exit(unlink(partial))
  payload <- serialize(entry, NULL)
  writeBin(c(checksum(payload), payload), partial)
  file.rename(partial, path)
  trim_cache(dirname(path))
}

# Removes the entries used longest ago, and nothing that cur did not write.
trim_cache <- function(folder, limits = cache_limits) {
  paths <- list.files(folder, "^[0-9a-f]{16}[.]kernel(-[0-9a-f]+)?$", full.names = TRUE)
  info <- file.info(paths, extra_cols = FALSE)
  recent <- order(info$mtime, decreasing = TRUE, na.last = NA, method = "shell")
  excess <- cumsum(info$size[recent]) > limits$disk_bytes | seq_along(recent) > limits$disk_files
  file.remove(paths[recent[excess]])
}
