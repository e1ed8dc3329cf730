# Builds the libraries in stand-ins/, and runs code in R processes that load them in place of
# NVIDIA's. stand-ins/node.h lists the settings of the imaginary machine.

stand_in_sources <- normalizePath(test_path("stand-ins"))

# A folder that holds one library, built once for the whole run.
stand_in_folder <- function(kind) {
  folder <- file.path(tempdir(), "stand-ins", kind)
  if (endsWith(kind, "stub")) folder <- file.path(folder, "stubs")
  if (dir.exists(folder)) {
    return(folder)
  }
  skip_if(!nzchar(Sys.which("gcc")), "There is no gcc to build the stand-ins")
  dir.create(folder, recursive = TRUE)
  build <- function(sources, file, soname = file, flags = NULL) {
    processx::run("gcc", c(
      "-shared", "-fPIC", "-pthread", paste0("-Wl,-Bsymbolic,-soname,", soname), flags,
      Sys.glob(file.path(stand_in_sources, sources)), "-o", file.path(folder, file)
    ))
  }
  switch(kind,
    driver = build("driver-*.c", "libcuda.so.1"),
    old_driver = build("driver-*.c", "libcuda.so.1", flags = "-DOLD_DRIVER"),
    stub = build("stub.c", "libcuda.so", soname = "libcuda.so.1"),
    linked_stub = build("stub.c", "libcuda.so.1"),
    nvml = build("nvml.c", "libnvidia-ml.so.1"),
    nvrtc = build("nvrtc.c", "libnvrtc.so.12", soname = "stand-in-nvrtc"),
    cublas = build("cublas.c", "libcublas.so.12", soname = "stand-in-cublas"),
    cusolver = build("cusolver.c", "libcusolver.so.11", soname = "stand-in-cusolver"),
    neighbour = build("neighbour.c", "neighbour.so", flags = "-ldl"),
    cgroup = build("cgroup.c", "cgroup.so"),
    corrupt_driver = writeLines("not a library", file.path(folder, "libcuda.so.1")),
    corrupt_nvml = writeLines("not a library", file.path(folder, "libnvidia-ml.so.1"))
  )
  folder
}

# `cards = 8` in `...` becomes STAND_IN_CARDS=8. Names in capitals are set as they are.
stand_in_environment <- function(..., libraries = c("driver", "nvml")) {
  chosen <- vapply(list(...), as.character, "")
  lower <- names(chosen) == tolower(names(chosen))
  names(chosen)[lower] <- paste0("STAND_IN_", toupper(names(chosen)[lower]))

  # R's start-up script puts R_LD_LIBRARY_PATH first, by default with the real driver's folder.
  folders <- c(vapply(libraries, stand_in_folder, ""), Sys.getenv("LD_LIBRARY_PATH"))
  path <- paste(folders, collapse = ":")
  variables <- c(
    LD_LIBRARY_PATH = path, R_LD_LIBRARY_PATH = path, CUR_DEVICE = "auto",
    CUR_MEMORY_LIMIT = NA, CUDA_VISIBLE_DEVICES = NA, CUDA_DEVICE_ORDER = NA
  )
  variables[names(chosen)] <- chosen
  variables
}

# The value of `code` in a new R process on the imaginary machine. There, `failure(x)` gives the
# error that `x` raises. `.(x)` in `code` is filled in here, as by bquote().
on_stand_in <- function(code, ...) {
  code <- do.call(bquote, list(substitute(code), parent.frame()))
  withr::local_envvar(stand_in_environment(...))
  callr::r(timeout = 60, args = list(code), function(code) {
    library(cur)
    failure <- function(expr) tryCatch(error = identity, expr)
    eval(code, list(failure = failure), globalenv())
  })
}

# PSOCK workers on the imaginary machine, stopped when the calling test ends.
local_stand_in_cluster <- function(workers, ..., frame = parent.frame()) {
  withr::local_envvar(stand_in_environment(...))
  local_cluster(workers, frame)
}

local_cluster <- function(workers, frame = parent.frame()) {
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = ":"))
  cl <- parallel::makeCluster(workers)
  withr::defer(envir = frame, for (i in seq_along(cl)) {
    tryCatch(parallel::stopCluster(cl[i]), error = function(error) close(cl[[i]]$con))
  })
  cl
}

stand_in_uuid <- function(card) {
  groups <- function(byte) paste(strrep(byte, c(4, 2, 2, 2, 6)), collapse = "-")
  paste0("GPU-", vapply(sprintf("a%d", card), groups, "", USE.NAMES = FALSE))
}

kill_worker <- function(cl, i) {
  tools::pskill(parallel::clusterCall(cl[i], Sys.getpid)[[1]], tools::SIGKILL)
}
