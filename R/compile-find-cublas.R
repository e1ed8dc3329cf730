# Finding cuBLAS, NVIDIA's library for matrix products. It is optional: cur has kernels of its own.

cublas_library <- list(
  name = "cublas", title = "cuBLAS", files = sprintf("libcublas.so.%d", 13:11), wheel = "cublas",
  open = function(path) native(C_cublas_open, path),
  oldest_arch = function(cublas) cuda_releases$oldest_arch[cuda_releases$major <= cublas$major][1L]
)

# The path of the library for a card, or "" for none. A search takes far longer than a product, so
# its answer is kept until the setting changes.
cublas_for <- function(device) {
  if (may_lower_precision()) {
    return("")
  }
  chosen <- setting("cublas")
  card <- as.character(device)
  if (is.null(cublas_choices[[card]]) || !identical(cublas_choices[[card]]$setting, chosen)) {
    status <- cublas_status(device_target(device))
    if (!status$found && !is.null(chosen) && !turns_cublas_off(chosen)) {
      cur_abort("argument", paste("The cuBLAS that was named cannot be used.", status$remedy))
    }
    cublas_choices[[card]] <- list(setting = chosen, path = if (status$found) status$path else "")
  }
  cublas_choices[[card]]$path
}

cublas_choices <- new.env(parent = emptyenv())

# These have cuBLAS round a product's factors, or emulate its arithmetic, whatever its caller asks.
precision_variables <- c(
  "NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION", "CUBLAS_EMULATE_DOUBLE_PRECISION"
)

# cuBLAS may have read one already, so unsetting it changes nothing.
may_lower_precision <- function() {
  set <- precision_variables[!Sys.getenv(precision_variables) %in% c("", "0")]
  if (length(set) > 0L && is.null(cublas_choices$is_shunned)) {
    cublas_choices$is_shunned <- TRUE
    cur_inform(paste(
      set[[1L]], "can lower the precision of cuBLAS, so cur uses its own kernels for products.",
      "For more speed, start R without it."
    ))
  }
  isTRUE(cublas_choices$is_shunned)
}

turns_cublas_off <- function(chosen) {
  isFALSE(chosen) || is_string(chosen) && tolower(chosen) %in% c("false", "off", "0")
}

# As `nvrtc_status()`.
cublas_status <- function(target) {
  chosen <- setting("cublas")
  if (turns_cublas_off(chosen)) {
    return(component_status(FALSE, remedy = "The setting cur.cublas or CUR_CUBLAS turns it off."))
  }
  remedy <- paste(c(
    if (!is.null(chosen)) "Correct the option cur.cublas or CUR_CUBLAS, or set it to FALSE.",
    'Large matrix products are faster with cuBLAS. To get it, run: cur::cuda_install("cublas")'
  ), collapse = " ")
  do.call(component_status, library_status(find_library(cublas_library, target, chosen), remedy))
}
