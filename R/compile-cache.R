# Compiled code, kept in memory and on disk. src/rust/ops/disk_cache.rs keeps the files.

cache_memory_limit <- 64 * 2^20

# A digest of all of cur that shapes a kernel besides its source, taken as the package is built. So
# a cache outlasts installing the same cur again, but not a change to these files.
compiling_sources <- c(
  list.files("inst/include", recursive = TRUE, full.names = TRUE),
  list.files("R", "^compile", full.names = TRUE)
)
compiling_digest <- cli::hash_md5(paste(tools::md5sum(compiling_sources), collapse = ""))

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
  key <- list(compiling_digest, key)
  # Version 2 writes equal values as equal bytes, however R happens to store them. The header, which
  # has R's own version, is left out.
  bytes <- serialize(key, NULL, version = 2L)[-(1:14)]
  name <- cli::hash_raw_md5(bytes)
  entry <- kernel_cache$entries[[name]]
  if (!is.null(entry)) {
    return(entry$value)
  }
  folder <- path_bytes(cache_folder())
  entry <- quietly(unserialize(native(C_cache_read, folder, bytes)))
  if (is.null(entry) || !identical(entry$compiler, file_stamp(entry$value$compiler))) {
    value <- compile()
    entry <- list(value = value, compiler = file_stamp(value$compiler))
    native(C_cache_write, folder, bytes, serialize(entry, NULL))
  }
  remember_entry(name, entry)
  entry$value
}

# A path as the system takes it, whatever the encoding.
path_bytes <- function(path) charToRaw(enc2native(path.expand(path)))

file_stamp <- function(paths) {
  info <- file.info(paths, extra_cols = FALSE)
  c(info$size, as.double(info$mtime))
}

cache_folder <- function() {
  folder <- setting("cache_dir")
  if (is.null(folder)) {
    # R CMD check, of cur or of a package that uses it, must leave nothing in the user's home.
    is_checked <- nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_"))
    return(file.path(if (is_checked) tempdir() else tools::R_user_dir("cur", "cache"), "kernels"))
  }
  if (!is_string(folder) || !nzchar(folder)) {
    cur_abort("argument", "The option cur.cache_dir must be the path of a folder.")
  }
  folder
}

remember_entry <- function(name, entry) {
  bytes <- as.double(utils::object.size(entry))
  if (kernel_cache$bytes + bytes > cache_memory_limit) forget_compiled_kernels()
  kernel_cache$bytes <- kernel_cache$bytes + bytes
  kernel_cache$entries[[name]] <- entry
}
