#' Install NVIDIA's compiler, headers and cuBLAS
#'
#' Compiling for a GPU needs NVRTC, which does not come with the driver. `cuda_install()` fetches
#' NVIDIA's own Python wheels with pip, and unpacks them into `tools::R_user_dir("cur", "data")`. It
#' needs no root, changes nothing of Python's, and is never run for you. cur prefers what it
#' installs to any other copy, unless a [setting][cur] names one. To uninstall, delete the folder.
#'
#' The new files take their place only once they have compiled a kernel, so a failure or an
#' interrupt leaves what was there before. They are under NVIDIA's licences, which come with them.
#'
#' @section Versions:
#' | Machine | CUDA |
#' |---|---|
#' | A driver for CUDA 13 or later, and no card before Turing (capability 7.5) | 13.0 |
#' | A driver for CUDA 11, or a card before Maxwell (capability 5.0) | 11.8 |
#' | Any other, or no GPU, as on a cluster's login node | 12.9 |
#'
#' Headers that are installed without NVRTC match the NVRTC in use. Versions are kept side by side,
#' and each machine that shares the home folder takes the newest that suits it.
#'
#' @section With no network:
#' Fetch the wheels elsewhere with `pip download`, copy them to a folder, and give that as `from`.
#' Neither pip nor Python is then needed, and any version that suits the machine will do. If the
#' folder lacks a wheel, the error gives the command that fetches them all.
#'
#' @param what Any of `"nvrtc"`; `"headers"`, for kernels that include `<cuda_fp16.h>`,
#'   `<cub/cub.cuh>`, `<curand_kernel.h>` and the like; and `"cublas"`, for faster matrix products.
#'   The first two are a download of about 200 MB, and cuBLAS is about 500 MB.
#' @param from A folder of wheels, or `NULL` to download them.
#' @return The folder of each part, named by `what`, invisibly.
#' @seealso [cuda_sitrep()], which shows what is found and whether it works.
#' @examples
#' \dontrun{
#' cuda_install()
#' cuda_install("cublas", from = "~/wheels")
#' }
#' @export
cuda_install <- function(what = c("nvrtc", "headers"), from = NULL) {
  what <- parts_to_install(what)
  check_wheel_source(from)
  target <- install_target()
  releases <- suitable_releases(what, target)
  stage <- new_install_stage()
  downloads <- tempfile("cur-wheels-", tempdir(check = TRUE))
  on.exit(unlink(c(stage, downloads), recursive = TRUE, expand = FALSE))
  if (is.null(from)) {
    releases <- releases[1L]
    from <- download_wheels(wheels_wanted(what, releases), downloads)
  }
  staged <- unpack_wheels(choose_wheels(from, what, releases), stage)
  check_staged_parts(staged, target)
  folders <- commit_staged_parts(staged)
  report_installation(folders, target)
  invisible(folders)
}

parts_to_install <- function(what) {
  parts <- c("nvrtc", "headers", "cublas")
  asked <- if (is.character(what) && length(what) > 0L) what else NA
  intersect(parts, vapply(asked, choose_string, "", parts, "what"))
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
    return(library_release(nvrtc))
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
  cuda_releases$version[suits]
}

# Ends with the search and the compilation that this session's next kernel will make.
report_installation <- function(folders, target) {
  rm(list = names(cublas_choices), envir = cublas_choices)
  cur_inform(paste0("Installed ", toString(basename(folders)), " in ", installed_folder(), "."))
  for (name in intersect(c("nvrtc", "cublas"), names(folders))) {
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
