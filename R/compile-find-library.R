# Finding those of NVIDIA's libraries that do not come with the driver. It needs no GPU.
#
# A library is described by a list:
#   name          as in its file, lib<name>.so, and in the setting that gives its path
#   title         what messages call it
#   files         the names by which the loader may know it, newest first
#   wheel         its folder in a wheel for CUDA 11 or 12
#   open          gives the `path`, `major` and `minor` of the copy at a path, or a `problem`
#   oldest_arch   gives the least compute capability, times ten, that such a copy supports
#   misfit        if it has one, says why else a copy does not suit a target
#   close         if it has one, lets go of the copy that was opened last

# The first `copy` that loads and suits `target`, where it was `sought`, and the `problems` of
# others. `chosen` is the value of the library's setting.
find_library <- function(library, target, chosen) {
  places <- library_places(library, chosen)
  problems <- character()
  for (place in places) {
    for (path in place()) {
      copy <- open_library(library, path, target, chosen)
      if (copy$usable) {
        return(list(copy = copy, sought = names(places), problems = problems))
      }
      problems <- union(problems, copy$problem)
    }
  }
  list(sought = names(places), problems = problems)
}

# For cuda_sitrep(): list(found, path, version, sought, remedy).
library_status <- function(search, remedy) {
  found <- !is.null(search$copy)
  list(
    found = found,
    path = if (found) search$copy$path else NA_character_,
    version = if (found) own_version(search$copy) else NA_character_,
    sought = search$sought,
    remedy = if (found) NA_character_ else paste(c(search$problems, remedy), collapse = " ")
  )
}

cuda_release <- function(copy) numeric_version(paste0(copy$major, ".", copy$minor))

own_version <- function(copy) format(copy[["version"]] %||% cuda_release(copy))

open_library <- function(library, path, target, chosen) {
  copy <- library$open(path)
  loaded <- is.null(copy$problem)
  if (loaded) copy$path <- path <- normalizePath(copy$path, mustWork = FALSE)
  problem <- if (loaded) library_mismatch(library, copy, target) else copy$problem
  copy$usable <- is.null(problem)
  if (loaded && !copy$usable && !is.null(library$close)) library$close()
  # That the loader does not know a name is no news, unless the user gave that name.
  news <- !path %in% setdiff(library$files, chosen)
  copy$problem <- if (news) sprintf("%s: %s.", path, problem)
  copy
}

library_mismatch <- function(library, copy, target) {
  version <- paste("version", own_version(copy))
  if (copy$major < 11L) {
    paste(version, "is too old")
  } else if (isTRUE(copy$major > target$driver)) {
    paste0(version, " is newer than the driver, which supports CUDA ", target$driver)
  } else if (isTRUE(target$arch < library$oldest_arch(copy))) {
    paste0(version, " no longer supports compute capability ", target$arch / 10)
  } else if (!is.null(library$misfit) && !is.null(library$misfit(copy, target))) {
    paste(version, library$misfit(copy, target))
  }
}

# Functions that list candidates, in order. A setting is an instruction, so it stands alone.
library_places <- function(library, chosen) {
  in_toolkits <- function(roots) copies_in(toolkit_folders(roots), library)
  in_wheels <- function(homes) copies_in(wheel_folders(homes, library), library)
  if (!is.null(chosen)) {
    option <- paste0("cur.", library$name)
    if (!is_string(chosen)) {
      wanted <- sprintf("The option %s must be the path of the %s library.", option, library$title)
      cur_abort("argument", wanted)
    }
    inside <- c(in_toolkits(chosen), in_wheels(chosen))
    place <- function() if (length(inside) > 0L) inside else path.expand(chosen)
    label <- sprintf("the setting %s or CUR_%s, %s", option, toupper(library$name), chosen)
    return(structure(list(place), names = label))
  }
  variables <- function(...) setdiff(Sys.getenv(c(...)), "")
  list(
    "cur's user folder" = function() in_wheels(installed_parts(library$name)),
    "CUDA_HOME and CUDA_PATH" = function() in_toolkits(variables("CUDA_HOME", "CUDA_PATH")),
    "the loader's path" = function() {
      c(library$files, copies_in(path_variable("LD_LIBRARY_PATH"), library))
    },
    "/usr/local/cuda" = function() {
      in_toolkits(c("/usr/local/cuda", newest_first(Sys.glob("/usr/local/cuda-*")), "/opt/cuda"))
    },
    "conda" = function() in_toolkits(conda_prefixes()),
    "pip wheels" = function() in_wheels(python_libraries()),
    "R packages such as cuda12.8" = function() {
      packages <- newest_first(list.files(.libPaths(), "^cuda[0-9]+[.][0-9]+$", full.names = TRUE))
      list.files(packages, library_pattern(library), full.names = TRUE, recursive = TRUE)
    }
  )
}

library_pattern <- function(library) sprintf("^lib%s[.]so([.][0-9]+)*$", library$name)

# A toolkit's stubs load, but do nothing.
copies_in <- function(folders, library) {
  folders <- folders[basename(as.character(folders)) != "stubs"]
  paths <- lapply(folders, list.files, pattern = library_pattern(library), full.names = TRUE)
  unique(normalizePath(as.character(unlist(lapply(paths, rev))), mustWork = FALSE))
}

toolkit_folders <- function(roots) {
  target <- paste0("targets/", c(R.version$arch, "sbsa"), "-linux/lib")
  unlist(lapply(roots, file.path, c(".", "lib64", "lib", target)))
}

wheel_folders <- function(homes, library) {
  unlist(lapply(homes, file.path, "nvidia", c("cu13", library$wheel), "lib"))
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
    "~/.local", conda_prefixes(), Sys.glob("~/.virtualenvs/*"), pyenv_prefixes(),
    "/usr/local", "/usr"
  )
  patterns <- file.path(unique(prefixes), "lib*", "python3*", "*-packages")
  c(path_variable("PYTHONPATH"), Sys.glob(patterns))
}

# pyenv puts only its shims on the PATH, and they are beside its versions.
pyenv_prefixes <- function() {
  shims <- grep("/shims/?$", path_variable("PATH"), value = TRUE)
  roots <- unique(c(setdiff(Sys.getenv("PYENV_ROOT"), ""), dirname(shims), path.expand("~/.pyenv")))
  list.files(file.path(roots, "versions"), full.names = TRUE)
}

# Where cuda_install() puts libraries. Machines of different kinds may share a home folder.
installed_folder <- function() {
  file.path(path.expand(tools::R_user_dir("cur", "data")), R.version$arch)
}

# Folders such as nvrtc-12.9, laid out as pip would lay them out.
installed_parts <- function(part, major = "[0-9]+") {
  pattern <- paste0("^", part, "-", major, "[.][0-9]+$")
  newest_first(list.files(installed_folder(), pattern, full.names = TRUE))
}

# For each major version of CUDA, the version that cuda_install() fetches, and the least compute
# capability, times ten, that it supports.
cuda_releases <- list(
  major = 13:11, version = numeric_version(c("13.0", "12.9", "11.8")),
  oldest_arch = c(75L, 50L, 35L)
)
