#' Run any R code, with its heavy work on the device
#'
#' `with_cuda()` evaluates `code` where it was written, and gives its value. Long vectors go to the
#' current device by themselves, or are made there, and the functions that cur has kernels for run
#' there. All else runs in R, as before. That holds too for the functions that the code calls, be
#' they yours or a package's, and for those that it gives to [lapply()], [optim()] and their kin.
#'
#' The results are R's, random numbers too, but for their last digits, the signs of eigenvectors and
#' singular vectors, and a few corners that `vignette("scripts", "cur")` lists.
#' A vector on the device has no mark: only [is_cuda()] can tell. It stays
#' there afterwards, until something reads it. [cuda_explain()] shows what ran where.
#'
#' @section What goes to the device:
#' By default a call goes there if its vectors are long and it is worth a kernel, and without a GPU
#' all the work is R's. The option `cur.threshold`, or else the variable `CUR_THRESHOLD`, sets a
#' length from which work always goes to the device, be that the CPU device.
#'
#' If the device is full, its vectors move to the host. If it cannot be used, the work is R's, and a
#' message at the end says why.
#'
#' @param code Any R code.
#' @return The value of `code`, invisibly if R would give it so.
#' @seealso [as_cuda()] and [use_cuda()], to work a line at a time.
#' @examples
#' set.seed(1)
#' with_cuda({
#'   x <- rnorm(1e6)
#'   mean(x[x > 0])
#' })
#' @export
with_cuda <- function(code) {
  if (missing(code)) cur_abort("argument", "`code` is missing. Give the code that is to run.")
  threshold <- threshold_setting()
  if (is.na(threshold) && is_without_gpu()) {
    return(code)
  }
  outer <- begin_run(threshold, may_lack_gpu = FALSE)
  on.exit(end_run(outer))
  .External2(C_walk_argument)
}

# Below this, R takes less time over a vector than it takes to ask the device.
automatic_threshold <- 1e5

# About what it takes to start CUDA.
starting_seconds <- 0.2

# `obstacles` says why the device could not be used, and `told` which of those the user has heard.
run_state <- list2env(list(obstacles = NULL, told = NULL, has_no_gpu = FALSE), parent = emptyenv())

# As far as is known without starting CUDA.
is_without_gpu <- function() {
  chosen <- native(C_device_chosen)
  if (is.null(chosen)) run_state$has_no_gpu else chosen$ordinal < 0L
}

begin_run <- function(threshold, is_explained = FALSE, may_lack_gpu = !is_explained) {
  set_up_walker()
  length <- if (!is.na(threshold)) {
    threshold
  } else if (may_lack_gpu && is_without_gpu()) {
    Inf
  } else {
    automatic_threshold
  }
  .Call(C_walk_begin, length, is.na(threshold), is_explained)
}

# cur's messages wait until now, since a handler in the user's code would take them for its own.
end_run <- function(outer) {
  if (!.Call(C_walk_end, outer)) {
    return()
  }
  if (!is.null(run_state$obstacles)) {
    untold <- setdiff(run_state$obstacles, run_state$told)
    run_state$obstacles <- NULL
    run_state$told <- c(run_state$told, untold)
    for (text in untold) cur_inform(text)
  }
  catch_up()
}

tell_later <- function(text) run_state$obstacles <- union(run_state$obstacles, text)

hold_message <- function(message) {
  if (native(C_fallback_policy) != "message") {
    tell_later(trimws(conditionMessage(message)))
    invokeRestart("muffleMessage")
  }
}

# Gives the reason why the work is R's.
tell_obstacle <- function(error) {
  if (!inherits(error, "cur_fork_error")) {
    tell_later(paste("Work that could run on the device ran in R.", conditionMessage(error)))
  }
  "the device cannot be used"
}

# The walker asks this before it first moves a vector, when R would have spent so many `seconds` on
# long work. NA means not yet.
is_device_worth <- function(seconds, is_automatic) {
  if (is_automatic && seconds < starting_seconds && !isTRUE(native(C_device_chosen)$is_open)) {
    return(NA)
  }
  reason <- tryCatch(
    withCallingHandlers(start_device(is_automatic), cur_message = hold_message),
    cur_error = tell_obstacle
  )
  if (!is.null(reason)) .Call(C_explain_reason, reason)
  is.null(reason)
}

# NULL, or the reason not to use it.
start_device <- function(is_automatic) {
  is_choice_free <- is.null(native(C_device_chosen)) && is.null(setting("device"))
  run_state$has_no_gpu <- is_choice_free && cudaGetDeviceCount() == 0L
  if (is_choice_free) choose_card_for_worker()
  if (is_automatic && (run_state$has_no_gpu || cudaGetDevice() < 0L)) {
    return("no GPU is in use")
  }
  native(C_toolchain_check)
  NULL
}

# Workers take the cards of their machine in turn, unless the user has chosen for them.
choose_card_for_worker <- function() {
  is_worker <- any(grepl("RSOCK", commandArgs(), fixed = TRUE)) ||
    isNamespaceLoaded("parallel") && asNamespace("parallel")$isChild()
  if (is_worker && cudaGetDeviceCount() > 1L) native(C_device_take_turn)
}
