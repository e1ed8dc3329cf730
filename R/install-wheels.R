# Naming, fetching and choosing NVIDIA's wheels. pip only downloads them, which it may do even where
# the system forbids it to install.

# A row for each wheel of these parts, and of those that they need and that are not installed: its
# `project`, and the versions `from` and `below` which it belongs to `release` or to an earlier one
# of the same major version.
wheels_wanted <- function(what, release) {
  major <- release[[1L, 1L]]
  what <- c(what, parts_needed(what, major))
  # CUDA 13 dropped the suffix from its wheels' names, and moved the headers in crt/ to their own.
  headers <- c("cuda-runtime", "cuda-cccl", if (major < 13L) "cuda-nvcc" else "cuda-crt", "curand")
  stems <- lapply(what, function(part) switch(part, nvrtc = "cuda-nvrtc", headers = headers, part))
  stem <- unlist(stems)
  wanted <- data.frame(
    part = rep(what, lengths(stems)),
    project = paste0("nvidia-", stem, if (major < 13L) paste0("-cu", major)),
    from = paste0(major, ".0"), below = paste0(major, ".", release[[1L, 2L]] + 1L),
    release = format(release[, 1:2])
  )
  for (name in intersect(stem, names(library_wheels))) {
    wanted[stem == name, c("from", "below")] <- if (major < 13L) {
      list("10.0", "13.0")
    } else {
      as.list(library_wheels[[name]])
    }
  }
  # The last CCCL suits every NVRTC of its major version. Early wheels of it lack <nv/target>, and
  # have a CUB and a Thrust that NVRTC cannot compile.
  if (major < 13L) wanted$below[stem == "cuda-cccl"] <- paste0(major + 1L, ".0")
  wanted
}

# The libraries' versions are their own. Up to CUDA 12 a wheel's name is enough, and the latest of
# each go together. These are CUDA 13.0's.
library_wheels <- list(
  curand = c("10.0", "10.4.1"), cublas = c("13.0", "13.2"), cusolver = c("12.0", "12.0.5"),
  cufft = c("12.0", "12.1"), cusparse = c("12.6", "12.7"), nvjitlink = c("13.0", "13.1")
)

parts_needed <- function(what, major) {
  files <- unlist(lapply(maths_libraries[intersect(what, names(maths_libraries))], `[[`, "needs"))
  needed <- setdiff(sub("lt$", "", tolower(files)), c(what, if (major < 12L) "nvjitlink"))
  Filter(function(part) length(installed_parts(part, major)) == 0L, needed)
}

# Roughly, for CUDA 11, 12 and 13.
download_megabytes <- rbind(
  nvrtc = c(25, 90, 90), headers = c(80, 115, 65), cublas = c(420, 580, 425),
  cusolver = c(130, 340, 200), cufft = c(170, 200, 215), cusparse = c(205, 365, 145),
  nvjitlink = c(0, 40, 40)
)

describe_download <- function(wanted) {
  release <- numeric_version(wanted$release[[1L]])
  parts <- unique(wanted$part)
  megabytes <- sum(download_megabytes[parts, release[[1L, 1L]] - 10L])
  sprintf(
    "Fetching %s for CUDA %s: about %s MB, and up to twice that on disk.",
    toString(parts), format(release), format_count(megabytes)
  )
}

pip_download_command <- function(wanted) {
  requirements <- sprintf("%s>=%s,<%s", wanted$project, wanted$from, wanted$below)
  paste(c("python3 -m pip download --no-deps --only-binary :all:", shQuote(requirements)),
        collapse = " ")
}

download_wheels <- function(wanted, folder) {
  by_hand <- paste(
    "Or fetch the wheels on another machine, and give their folder as `from`. To fetch them, run:",
    pip_download_command(wanted)
  )
  dir.create(folder)
  if (!run_command(pip_variables(folder), "python3 -m pip --version >/dev/null 2>&1")) {
    cur_abort("unsupported", paste(
      "cuda_install() downloads with pip, and `python3 -m pip` does not run. Install pip, with",
      "`sudo apt-get install python3-pip` or on a cluster `module load python`.", by_hand
    ))
  }
  log <- file.path(folder, "errors")
  cur_inform(describe_download(wanted))
  for (i in seq_len(nrow(wanted))) {
    cur_inform(sprintf("Downloading %s (%d of %d)", wanted$project[[i]], i, nrow(wanted)))
    downloaded <- run_command(
      pip_variables(folder), pip_download_command(wanted[i, ]),
      "--no-cache-dir --disable-pip-version-check --dest", shQuote(folder),
      if (!interactive()) ">/dev/null", "2>", shQuote(log)
    )
    if (!downloaded) {
      abort_install(
        paste0("pip could not download ", wanted$project[[i]], ":"), log_ending(log),
        paste("Check the network, and pip's proxy and index.", by_hand)
      )
    }
  }
  folder
}

pip_variables <- function(folder) {
  # R adds the system's folder of libraries to the loader's path. A Python from pyenv would then
  # load the system's libpython in place of its own, and lose its pip.
  system <- "^(/usr)?/lib(64|/[^/]*-linux-gnu)?/?$"
  loader <- grep(system, path_variable("LD_LIBRARY_PATH"), value = TRUE, invert = TRUE)
  c(
    paste0("LD_LIBRARY_PATH=", shQuote(paste(loader, collapse = ":"))),
    # A pip that is stopped then leaves nothing outside the folder.
    paste0("TMPDIR=", shQuote(folder)), "PIP_REQUIRE_VIRTUALENV=false"
  )
}

# wheels_wanted() for the first release that `folder` has whole, with the `path` and `version` of
# the newest file for each. With `may_be_later`, an NVRTC of a later minor version will do.
choose_wheels <- function(folder, what, releases, may_be_later = TRUE) {
  held <- wheels_in(folder)
  choices <- lapply(seq_along(releases), function(i) {
    match_wheels(held, what, releases[i], may_be_later)
  })
  lacking <- vapply(choices, function(wheels) sum(is.na(wheels$path)), 0L)
  wheels <- choices[[which.min(lacking)]]
  if (min(lacking) > 0L) {
    cur_abort("argument", paste0(
      "The folder ", folder, " has no wheel of ", toString(wheels$project[is.na(wheels$path)]),
      " that suits this machine (", R.version$arch, ", CUDA ",
      paste(releases, collapse = " or "), "). On such a machine with a network, run: ",
      pip_download_command(wheels)
    ))
  }
  wheels
}

# Only the headers depend on the minor version, and they must be no later than their NVRTC.
match_wheels <- function(held, what, release, may_be_later) {
  versions <- numeric_version(held$version)
  newest <- function(project, from, below) {
    fits <- held$project == project & versions >= from & versions < below
    which(fits)[order(versions[fits], decreasing = TRUE)][1L]
  }
  nvrtc <- wheels_wanted("nvrtc", release)
  held_nvrtc <- newest(nvrtc$project, nvrtc$from, nvrtc$below)
  if (is.na(held_nvrtc) && may_be_later) {
    held_nvrtc <- newest(nvrtc$project, nvrtc$from, paste0(release[[1L, 1L]] + 1L, ".0"))
  }
  if ("nvrtc" %in% what && !is.na(held_nvrtc)) release <- versions[held_nvrtc]
  wheels <- wheels_wanted(what, release)
  # Any later library will do.
  below <- replace(wheels$below, !startsWith(wheels$project, "nvidia-cuda-"), "99.0")
  found <- unlist(Map(newest, wheels$project, wheels$from, below))
  cbind(wheels, path = held$path[found], version = held$version[found])
}

# A wheel's name is its project, its version, and tags that end in the platform.
wheels_in <- function(folder) {
  pattern <- sprintf(
    "^(nvidia_\\w+)-([0-9]{1,9}([.][0-9]{1,9})+)[^-]*-.*(linux.*_%s|-any)[.]whl$", R.version$arch
  )
  files <- list.files(folder, pattern)
  list(
    path = file.path(folder, files), project = chartr("_", "-", sub(pattern, "\\1", files)),
    version = sub(pattern, "\\2", files)
  )
}
