#' Install NVIDIA's compiler, headers and libraries
#'
#' Compiling for a GPU needs NVRTC, which does not come with the driver. Nor do NVIDIA's libraries
#' for linear algebra. `cuda_install()` says how much it will download, fetches NVIDIA's own Python
#' wheels with pip, and unpacks them into `tools::R_user_dir("cur", "data")`. It needs no root,
#' changes nothing of Python's, and is never run for you. cur prefers what it installs to any other
#' copy, unless a [setting][cur] names one. To uninstall, delete the folder.
#'
#' The new files take their place only once they have been tried, so a failure or an interrupt
#' leaves what was there before. They are under NVIDIA's licences, which come with them.
#'
#' @section Parts:
#' | `what` | Is for | Without it |
#' |---|---|---|
#' | `"nvrtc"` | Device vectors, [with_cuda()] and your kernels | Only built-in kernels run. |
#' | `"headers"` | Kernels that include `<cuda_fp16.h>`, `<cub/cub.cuh>` and the like | They fail. |
#' | `"cublas"` | Large products, `backsolve()`, `chol2inv()` | cur's kernels, or else R |
#' | `"cusolver"` | `chol()`, `solve()`, `det()`, `eigen()`, square `qr()` and `svd()` | R |
#' | `"cufft"` | `fft()`, `mvfft()`, `convolve()` | R |
#' | `"cusparse"` | Products with a sparse matrix | R |
#'
#' `"all"` is all of them. cuSOLVER needs cuBLAS and cuSPARSE, and brings them. On a Jetson, use the
#' libraries of JetPack, which cur finds by itself.
#'
#' @section Versions:
#' | Machine | CUDA |
#' |---|---|
#' | A driver for CUDA 13 or later, and no card before Turing (capability 7.5) | 13.0 |
#' | A driver for CUDA 11, or a card before Maxwell (capability 5.0) | 11.8 |
#' | Any other, or no GPU, as on a cluster's login node | 12.9, or the driver's if that is older |
#'
#' Headers that are installed without NVRTC match the NVRTC in use. A part replaces any other of the
#' same major version. Major versions are kept side by side, and each machine that shares the home
#' folder takes the newest that suits it.
#'
#' @section With no network:
#' Fetch the wheels elsewhere with `pip download`, copy them to a folder, and give that as `from`.
#' Neither pip nor Python is then needed, and any version that suits the machine will do. If the
#' folder lacks a wheel, the error gives the command that fetches them all.
#'
#' @param what Any of the parts below, or `"all"`.
#' @param from A folder of wheels, or `NULL` to download them.
#' @param version A version of CUDA, such as `"12.4"`, or `NULL` for the one that suits this
#'   machine. On a login node, give that of the driver on the nodes with the cards.
#' @return The folder of each part, named by it, invisibly.
#' @seealso [cuda_sitrep()], which shows what is found and whether it works.
#' @examples
#' \dontrun{
#' cuda_install()
#' cuda_install("all", version = "12.4")
#' cuda_install("cublas", from = "~/wheels")
#' }
#' @export
cuda_install <- function(what = c("nvrtc", "headers"), from = NULL, version = NULL) {
  what <- parts_to_install(what)
  check_wheel_source(from)
  target <- install_target()
  releases <- if (is.null(version)) {
    suitable_releases(what, target)
  } else {
    named_release(version, target)
  }
  stage <- new_install_stage()
  downloads <- tempfile("cur-wheels-", tempdir(check = TRUE))
  on.exit(unlink(c(stage, downloads), recursive = TRUE, expand = FALSE))
  if (is.null(from)) {
    releases <- releases[1L]
    from <- download_wheels(wheels_wanted(what, releases), downloads)
  }
  staged <- unpack_wheels(choose_wheels(from, what, releases, is.null(version)), stage)
  check_staged_parts(staged, target)
  folders <- commit_staged_parts(staged)
  report_installation(folders, target)
  invisible(folders)
}

parts_to_install <- function(what) {
  parts <- c("nvrtc", "headers", names(maths_libraries))
  asked <- if (is.character(what) && length(what) > 0L) what else NA
  asked <- vapply(asked, choose_string, "", c(parts, "all"), "what")
  if ("all" %in% asked) parts else intersect(parts, asked)
}

named_release <- function(version, target) {
  text <- if (length(version) == 1L) as.character(version) else ""
  if (!grepl("^1[1-3]([.][0-9]{1,2})?$", text)) {
    cur_abort("argument", '`version` must be one of CUDA 11 to 13, such as "12.4", or NULL.')
  }
  release <- numeric_version(if (grepl(".", text, fixed = TRUE)) text else paste0(text, ".0"))
  if (isTRUE(release[[1L, 1L]] > target$driver)) {
    cur_abort("argument", sprintf(
      "`version` is newer than the driver, which supports CUDA %d. Leave it out.", target$driver
    ))
  }
  release
}

check_wheel_source <- function(from) {
  if (!is.null(from) && !(is_string(from) && dir.exists(from))) {
    cur_abort("argument", paste(
      "`from` must be the path of a folder that holds NVIDIA's wheels, or NULL to download them."
    ))
  }
}

# The oldest card decides, since one installation serves them all.
install_target <- function() {
  targets <- suppressMessages(card_targets())
  targets[[order(vapply(targets, `[[`, 0L, "arch"))[[1L]]]]
}

# The versions of CUDA that would do, best first. With no card to go by, 12 is best: it serves
# every card from Maxwell on, under drivers for both 12 and 13.
suitable_releases <- function(what, target) {
  nvrtc <- if ("headers" %in% what && !"nvrtc" %in% what) find_nvrtc(target)$copy
  if (!is.null(nvrtc)) {
    return(cuda_release(nvrtc))
  }
  if (is.na(target$arch)) {
    return(cuda_releases$version[order(cuda_releases$major != 12L)])
  }
  suits <- cuda_releases$major <= target$driver & cuda_releases$oldest_arch <= target$arch
  if (!any(suits)) {
    cur_abort("unsupported", sprintf(paste(
      "CUDA 11 and later need a driver for CUDA 11 and compute capability 3.5. This driver is for",
      "CUDA %d, and the oldest card has %.1f. Upgrade the driver, or hide that card with",
      "CUDA_VISIBLE_DEVICES."
    ), target$driver, target$arch / 10))
  }
  # A driver may refuse PTX from a later NVRTC than itself. CUDA 11 has wheels only from 11.7.
  releases <- cuda_releases$version[suits]
  is_ahead <- target$driver > 11L && !is.na(target$minor) &&
    releases[1L] > paste0(target$driver, ".", target$minor)
  if (is_ahead) releases[1L] <- numeric_version(paste0(target$driver, ".", target$minor))
  releases
}

# Ends with the search and the compilation that this session's next kernel will make.
report_installation <- function(folders, target) {
  rm(list = names(library_choices), envir = library_choices)
  cur_inform(paste0("Installed ", toString(basename(folders)), " in ", installed_folder(), "."))
  for (name in intersect(c("nvrtc", names(maths_libraries)), names(folders))) {
    if (!is.null(setting(name))) {
      cur_inform(sprintf("To use it, unset the option cur.%s and CUR_%s.", name, toupper(name)))
    }
  }
  if ("nvrtc" %in% names(folders)) target$nvrtc <- NULL
  status <- status_after_trial(nvrtc_status(target), compile_for_gpu, target)
  cur_inform(if (status$found) {
    paste0("NVRTC ", status$version, " compiled a kernel.")
  } else {
    paste("No kernel can be compiled for a GPU yet.", status$remedy)
  })
}
