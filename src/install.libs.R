# R runs this in place of its own copying of the library. It also installs the built-in kernels,
# for kernel_source() and cuda_export().
install <- function(files, folder) {
  folder <- file.path(R_PACKAGE_DIR, folder) # nolint: object_usage_linter. R defines it.
  dir.create(folder, recursive = TRUE, showWarnings = FALSE)
  stopifnot(file.copy(files, folder, overwrite = TRUE))
}

install(Sys.glob(c(paste0("*", SHLIB_EXT), "symbols.rds")), paste0("libs", R_ARCH))
install(Sys.glob("kernels/*"), "kernels")
