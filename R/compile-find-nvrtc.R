# Finding NVRTC, NVIDIA's run-time compiler. It does not come with the driver, and needs no GPU.

nvrtc_names <- c("libnvrtc.so.13", "libnvrtc.so.12", sprintf("libnvrtc.so.11.%d", 2:0))

# For cuda_sitrep(): list(found, path, version, sought, remedy). It does not start CUDA.
nvrtc_status <- function(target = gpu_target()) {
  search <- find_nvrtc(target)
  found <- !is.null(search$nvrtc)
  remedy <- c(search$problems, nvrtc_remedy(target))
  list(
    found = found,
    path = if (found) search$nvrtc$path else NA_character_,
    version = if (found) paste0(search$nvrtc$major, ".", search$nvrtc$minor) else NA_character_,
    sought = search$sought,
    remedy = if (found) NA_character_ else paste(remedy, collapse = " ")
  )
}

require_nvrtc <- function(target) {
  search <- find_nvrtc(target)
  if (is.null(search$nvrtc)) {
    cur_abort("compile", paste(c(
      "Compiling for a GPU needs NVRTC 11, 12 or 13, and no usable copy was found.",
      paste0("Sought in: ", paste(search$sought, collapse = "; "), "."),
      search$problems, nvrtc_remedy(target)
    ), collapse = "\n"), sought = search$sought)
  }
  search$nvrtc
}

# Version 12 serves every card from Maxwell on. --target works where pip refuses --user.
nvrtc_remedy <- function(target) {
  paste0(
    if (!is.null(target$nvrtc)) "Correct or unset the option cur.nvrtc and CUR_NVRTC. ",
    "To get NVRTC, run: python3 -m pip install --upgrade --target ", shQuote(own_wheel_folder()),
    " nvidia-cuda-nvrtc-cu", if (identical(target$driver, 11L)) 11L else 12L
  )
}

own_wheel_folder <- function() file.path(tools::R_user_dir("cur", "data"), "python")

# The first copy that loads and suits `target`, where it was `sought`, and the `problems` of others.
find_nvrtc <- function(target) {
  places <- nvrtc_places(target$nvrtc)
  problems <- character()
  for (place in places) {
    for (path in place()) {
      nvrtc <- open_nvrtc(path, target)
      if (nvrtc$usable) {
        return(list(nvrtc = nvrtc, sought = names(places), problems = problems))
      }
      problems <- union(problems, nvrtc$problem)
    }
  }
  list(sought = names(places), problems = problems)
}

open_nvrtc <- function(path, target) {
  nvrtc <- native(C_nvrtc_open, path)
  loaded <- is.null(nvrtc$problem)
  if (loaded) nvrtc$path <- path <- normalizePath(nvrtc$path, mustWork = FALSE)
  problem <- if (loaded) nvrtc_mismatch(nvrtc, target) else nvrtc$problem
  nvrtc$usable <- is.null(problem)
  # That the loader does not know a name is no news, unless the user gave that name.
  news <- !path %in% setdiff(nvrtc_names, target$nvrtc)
  nvrtc$problem <- if (news) sprintf("%s: %s.", path, problem)
  nvrtc
}

nvrtc_mismatch <- function(nvrtc, target) {
  version <- paste0("version ", nvrtc$major, ".", nvrtc$minor)
  if (nvrtc$major < 11L) {
    paste(version, "is too old")
  } else if (isTRUE(nvrtc$major > target$driver)) {
    paste0(version, " is newer than the driver, which supports CUDA ", target$driver)
  } else if (isTRUE(target$arch < min(nvrtc$archs))) {
    paste0(version, " no longer supports compute capability ", target$arch / 10)
  }
}

# Functions that list candidates, in order. A setting is an instruction, so it stands alone.
nvrtc_places <- function(setting) {
  if (!is.null(setting)) {
    if (!is_string(setting)) {
      cur_abort("argument", "The option cur.nvrtc must be the path of the NVRTC library.")
    }
    inside <- c(toolkit_nvrtc(setting), wheel_nvrtc(setting))
    place <- function() if (length(inside) > 0L) inside else path.expand(setting)
    return(structure(list(place), names = paste("the setting cur.nvrtc or CUR_NVRTC,", setting)))
  }
  variables <- function(...) setdiff(Sys.getenv(c(...)), "")
  list(
    "CUDA_HOME and CUDA_PATH" = function() toolkit_nvrtc(variables("CUDA_HOME", "CUDA_PATH")),
    "the loader's path" = function() c(nvrtc_names, nvrtc_in(path_variable("LD_LIBRARY_PATH"))),
    "/usr/local/cuda" = function() {
      toolkit_nvrtc(c("/usr/local/cuda", newest_first(Sys.glob("/usr/local/cuda-*")), "/opt/cuda"))
    },
    "conda" = function() toolkit_nvrtc(conda_prefixes()),
    "pip wheels" = function() wheel_nvrtc(python_libraries()),
    "R packages such as cuda12.8" = function() {
      packages <- list.files(.libPaths(), "^cuda[0-9]+[.][0-9]+$", full.names = TRUE)
      list.files(newest_first(packages), nvrtc_pattern, full.names = TRUE, recursive = TRUE)
    }
  )
}

nvrtc_pattern <- "^libnvrtc[.]so([.][0-9]+)*$"

nvrtc_in <- function(folders) {
  paths <- lapply(folders, list.files, pattern = nvrtc_pattern, full.names = TRUE)
  unique(normalizePath(as.character(unlist(lapply(paths, rev))), mustWork = FALSE))
}

toolkit_nvrtc <- function(roots) {
  target <- paste0("targets/", c(R.version$arch, "sbsa"), "-linux/lib")
  nvrtc_in(unlist(lapply(roots, file.path, c(".", "lib64", "lib", target))))
}

wheel_nvrtc <- function(libraries) {
  nvrtc_in(unlist(lapply(libraries, file.path, "nvidia", c("cu13", "cuda_nvrtc"), "lib")))
}

newest_first <- function(paths) {
  versions <- numeric_version(gsub("^[^0-9]*", "", basename(paths)), strict = FALSE)
  known <- !is.na(versions)
  c(paths[known][order(versions[known], decreasing = TRUE)], paths[!known])
}

conda_prefixes <- function() {
  installs <- c(
    setdiff(Sys.getenv(c("CONDA_PREFIX", "MAMBA_ROOT_PREFIX")), ""), "/opt/conda",
    file.path("~", c("miniconda3", "miniforge3", "anaconda3", ".conda", ".local/share/r-miniconda"))
  )
  c(installs, list.files(file.path(installs, "envs"), full.names = TRUE))
}

# Where pip installs, worked out without starting Python.
python_libraries <- function() {
  prefixes <- c(
    setdiff(Sys.getenv(c("VIRTUAL_ENV", "PYTHONUSERBASE")), ""), ".venv",
    dirname(c(setdiff(dirname(Sys.getenv("RETICULATE_PYTHON")), ""), path_variable("PATH"))),
    "~/.local", conda_prefixes(), Sys.glob("~/.virtualenvs/*"), "/usr/local", "/usr"
  )
  patterns <- file.path(unique(prefixes), "lib*", "python3*", "*-packages")
  c(own_wheel_folder(), path_variable("PYTHONPATH"), Sys.glob(patterns))
}
