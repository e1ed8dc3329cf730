# Finding cuBLAS, cuSOLVER, cuFFT and cuSPARSE. Each is optional: without it, cur's own kernels make
# matrix products, and R does the rest.

# As R/compile-find-library.R describes a library, and with:
#   serves   what it is for
#   since    its own first version in each of the `maths_releases` of CUDA
#   needs    the files of the libraries that it is linked to, each after those that it needs itself
maths_library <- function(name, title, serves, since, needs = character()) {
  since <- numeric_version(since)
  library <- list(
    name = name, title = title, wheel = name, serves = serves, since = since, needs = needs,
    files = sprintf("lib%s.so.%s", name, unique(format(rev(since)[, 1L]))),
    close = function() native(C_library_close),
    oldest_arch = function(copy) cuda_releases$oldest_arch[cuda_releases$major <= copy$major][1L],
    misfit = function(copy, target) maths_misfit(copy, target)
  )
  c(library, open = function(path) open_maths_library(library, path))
}

# 12.8 is the first for Blackwell.
maths_releases <- numeric_version(c("11.0", "12.0", "12.8", "13.0"))

maths_libraries <- list(
  cublas = maths_library(
    "cublas", "cuBLAS", "large matrix products and triangular systems",
    c("11.2", "12.0", "12.8", "13.0"), "cublasLt"
  ),
  cusolver = maths_library(
    "cusolver", "cuSOLVER", "factorisations of square matrices",
    c("11.0", "11.4.2", "11.7.2", "12.0"), c("nvJitLink", "cublasLt", "cublas", "cusparse")
  ),
  cufft = maths_library(
    "cufft", "cuFFT", "Fourier transforms", c("10.2", "11.0", "11.3.3", "12.0")
  ),
  cusparse = maths_library(
    "cusparse", "cuSPARSE", "sparse products", c("11.4", "12.0", "12.5.7", "12.6"), "nvJitLink"
  )
)

# The `major` and `minor` that it gives are those of CUDA.
open_maths_library <- function(library, path) {
  copy <- native(C_library_open, library$name, path, siblings_of(library, path))
  if (!is.null(copy$problem)) {
    return(copy)
  }
  version <- numeric_version(paste(copy$version, collapse = "."))
  release <- c(numeric_version("10.0"), maths_releases)[1L + sum(library$since <= version)]
  list(
    path = copy$path, version = version[, 1:2],
    major = release[[1L, 1L]], minor = release[[1L, 2L]]
  )
}

# The libraries that the copy at `path` came with: in its folder, or in wheels beside its own.
siblings_of <- function(library, path) {
  if (!grepl("/", path, fixed = TRUE)) {
    return(character())
  }
  home <- dirname(dirname(dirname(dirname(path))))
  # cuda_install() gives each wheel a home, whose name ends in the version of CUDA.
  parts <- if (startsWith(home, normalizePath(installed_folder(), mustWork = FALSE))) {
    release <- sub("^.*-([0-9]+)[.].*$", "-\\1[.]", basename(home))
    list.files(c(dirname(home), installed_folder()), release, full.names = TRUE)
  }
  find <- function(name) {
    wheel <- sub("lt$", "", tolower(name))
    folders <- c(
      dirname(path), file.path(home, "nvidia", wheel, "lib"),
      wheel_folders(parts, list(wheel = wheel))
    )
    found <- lapply(folders, list.files, sprintf("^lib%s[.]so[.][0-9]+$", name), full.names = TRUE)
    utils::head(unlist(lapply(found, rev)), 1L)
  }
  as.character(unlist(lapply(library$needs, find)))
}

# The compute capabilities of Jetsons, before those that take the same builds as servers.
jetson_archs <- c(53L, 62L, 72L, 87L)

maths_misfit <- function(copy, target) {
  if (isTRUE(target$arch >= 100L) && cuda_release(copy) < "12.8") {
    paste0("is too old for compute capability ", target$arch / 10)
  } else if (target$arch %in% jetson_archs && grepl("/nvidia/\\w+/lib/|/sbsa-linux/", copy$path)) {
    "was built for servers, and a Jetson needs JetPack's"
  }
}

# By library and card, the `path` that was chosen and the `setting` at the time. A search takes far
# longer than a product.
library_choices <- new.env(parent = emptyenv())

# The path of the library `name` for a card, or "" for none.
library_for <- function(name, device) {
  if (may_lower_precision(name)) {
    return("")
  }
  chosen <- setting(name)
  key <- paste(name, device)
  if (is.null(library_choices[[key]]) || !identical(library_choices[[key]]$setting, chosen)) {
    path <- if (!turns_off(chosen)) choose_library(maths_libraries[[name]], device, chosen)
    library_choices[[key]] <- list(setting = chosen, path = path %||% "")
  }
  library_choices[[key]]$path
}

choose_library <- function(library, device, chosen) {
  search <- find_library(library, device_target(device), chosen)
  if (is.null(search$copy)) {
    said <- paste(c(search$problems, maths_remedy(library, chosen)), collapse = " ")
    if (!is.null(chosen)) {
      cur_abort("argument", paste("The", library$title, "that was named cannot be used.", said))
    }
    # Products lose little by it, so its mere absence is no news until a row has to decline.
    if (library$name != "cublas" || length(search$problems) > 0L) tell_of_library(library, said)
  }
  search$copy$path
}

libraries_told <- new.env(parent = emptyenv())

tell_of_library <- function(library, said = maths_remedy(library, NULL)) {
  if (is.null(libraries_told[[library$name]])) {
    libraries_told[[library$name]] <- TRUE
    cur_inform(
      paste0("cur has no ", library$title, " that it can use, and goes on without. ", said)
    )
  }
}

# What `run` gives for the path of the library, or for "". One that cur found by itself may prove
# not to suit the card, and is then given up.
try_library <- function(name, device, run) {
  path <- library_for(name, device)
  if (!nzchar(path) || !is.null(setting(name))) {
    return(run(path))
  }
  tryCatch(run(path), cur_error = function(error) {
    if (is.null(error$library_status)) stop(error)
    library_choices[[paste(name, device)]] <- list(setting = NULL, path = "")
    tell_of_library(maths_libraries[[name]], conditionMessage(error))
    run("")
  })
}

# These have cuBLAS round a product's factors, or emulate its arithmetic, whatever its caller asks.
# cuSOLVER calls it too, but only for doubles.
precision_variables <- list(
  cublas = c(
    "NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION", "CUBLAS_EMULATE_DOUBLE_PRECISION"
  ),
  cusolver = "CUBLAS_EMULATE_DOUBLE_PRECISION"
)

libraries_shunned <- new.env(parent = emptyenv())

# cuBLAS may have read one already, so unsetting it changes nothing.
may_lower_precision <- function(name) {
  variables <- precision_variables[[name]]
  set <- if (!is.null(variables)) variables[!Sys.getenv(variables, names = FALSE) %in% c("", "0")]
  if (length(set) > 0L && is.null(libraries_shunned[[name]])) {
    libraries_shunned[[name]] <- TRUE
    native(C_libraries_forget)
    tell_of_library(maths_libraries[[name]], paste(
      set[[1L]], "can lower its precision. For more speed, start R without it."
    ))
  }
  !is.null(libraries_shunned[[name]])
}

turns_off <- function(chosen) {
  isFALSE(chosen) || is_string(chosen) && tolower(chosen) %in% c("false", "off", "0")
}

setting_names <- function(name) sprintf("cur.%s or CUR_%s", name, toupper(name))

maths_remedy <- function(library, chosen) {
  paste(c(
    if (!is.null(chosen)) {
      paste0("Correct the option ", setting_names(library$name), ", or set it to FALSE.")
    },
    sprintf(
      'It speeds up %s. To get it, run: cur::cuda_install("%s")', library$serves, library$name
    )
  ), collapse = " ")
}

# As `nvrtc_status()`.
maths_status <- function(library, target) {
  chosen <- setting(library$name)
  if (turns_off(chosen)) {
    off <- paste("The setting", setting_names(library$name), "turns it off.")
    return(component_status(FALSE, remedy = off))
  }
  search <- find_library(library, target, chosen)
  do.call(component_status, library_status(search, maths_remedy(library, chosen)))
}
