# Small wheels that are named and laid out as NVIDIA's are.

# `files` are named by their paths in the wheel. Each is raw bytes or lines of text.
write_wheel <- function(folder, project, version, files, machine = R.version$arch) {
  skip_if(is.na(find_program("python3")), "There is no Python to make wheels")
  name <- paste0(chartr("-", "_", project), "-", version)
  tag <- paste0("py3-none-manylinux2014_", machine)
  files[file.path(paste0(name, ".dist-info"), c("METADATA", "WHEEL", "License.txt"))] <- list(
    c("Metadata-Version: 2.1", paste("Name:", project), paste("Version:", version)),
    c("Wheel-Version: 1.0", paste("Tag:", tag)), "A licence."
  )
  contents <- withr::local_tempdir()
  for (path in names(files)) {
    dir.create(dirname(file.path(contents, path)), showWarnings = FALSE, recursive = TRUE)
    write <- if (is.raw(files[[path]])) writeBin else writeLines
    write(files[[path]], file.path(contents, path))
  }
  wheel <- file.path(folder, paste0(name, "-", tag, ".whl"))
  processx::run("python3", c("-m", "zipfile", "-c", wheel, dir(contents)), wd = contents)
  wheel
}

# A library of a few kilobytes that does as the real NVRTC does, because it is linked to it.
forwarding_nvrtc <- made_once(function() {
  real <- require_nvrtc(gpu_target())$path
  library <- withr::local_tempfile()
  processx::run("gcc", c(
    "-shared", "-o", library, "-Wl,--no-as-needed", real, paste0("-Wl,-rpath,", dirname(real))
  ))
  read_bytes(library)
})

write_nvrtc_wheel <- function(folder, library = forwarding_nvrtc(), more = list()) {
  release <- suitable_releases("nvrtc", install_target())[1]
  write_wheel(folder, wheels_wanted("nvrtc", release)$project, paste0(release, ".1"), c(list(
    "nvidia/cuda_nvrtc/lib/libnvrtc.so.12" = library, "nvidia/cuda_nvrtc/__init__.py" = ""
  ), more))
}

# An empty user folder and an empty folder for wheels, with names that a shell would misread.
local_wheel_folder <- function(frame = parent.frame()) {
  root <- file.path(normalizePath(withr::local_tempdir(.local_envir = frame)), "it's $(a) \"[b]\"")
  dir.create(file.path(root, "wheels"), recursive = TRUE)
  withr::local_envvar(R_USER_DATA_DIR = file.path(root, "data"), .local_envir = frame)
  file.path(root, "wheels")
}

# Puts a python3 that runs these lines of shell first on the PATH.
local_stand_in_python <- function(..., frame = parent.frame()) {
  folder <- withr::local_tempdir(.local_envir = frame)
  writeLines(c("#!/bin/sh", ...), file.path(folder, "python3"))
  Sys.chmod(file.path(folder, "python3"), "755")
  withr::local_path(folder, .local_envir = frame)
}

installed_files <- function() {
  paths <- dir(installed_folder(), NULL, TRUE, TRUE, recursive = TRUE, include.dirs = TRUE)
  stats::setNames(file.mtime(paths), paths)
}
