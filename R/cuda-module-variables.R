# A module's variables, as buffers. The `symbol` in such a buffer's shape is the variable's name.

module_variable <- function(state, name, device) {
  key <- paste(name, "on", device)
  buffer <- state$buffers[[key]]
  if (native(C_handle_info, buffer)$state == "live") {
    return(buffer)
  }
  variables <- compile_kernel(state, device_target(device))$variables
  at <- match(name, variables$name)
  if (is.na(at)) {
    cur_abort("argument", paste0(
      "On this device the module has no variable `", name, "`. Check its #if lines."
    ))
  }
  variable <- lapply(variables, `[[`, at)
  is_bytes <- is.na(variable$type)
  type <- if (is_bytes) "raw" else variable$type
  buffer <- native(C_kernel_variable, loaded_handle(state, device), device, variable$symbol, type)
  # A constant's value is built into the code, and its memory may be read-only.
  if (variable$const) buffer <- duplicate_buffer(buffer) else state$buffers[[key]] <- buffer
  shape <- list(symbol = name, const = variable$const, is_bytes = is_bytes)
  native(C_buffer_set_shape, buffer, shape)
  buffer
}

# What C_kernel_load takes to tie the `variables` of a template's instance to those of its module.
variable_mirrors <- function(state, variables, device) {
  lapply(which(!as.logical(variables$const)), function(at) {
    list(
      symbol = variables$symbol[[at]], may_change = !variables$constant[[at]],
      buffer = module_variable(state, variables$name[[at]], device)
    )
  })
}

# Gives the shape of a variable's buffer, and refuses anything else.
symbol_shape <- function(symbol) {
  if (is_buffer(symbol)) buffer_info(symbol, "symbol")
  shape <- if (is_buffer(symbol)) native(C_buffer_shape, symbol)
  if (is.null(shape$symbol)) {
    cur_abort("argument", "`symbol` must be `m$name`, a variable of a module from cuda_module().")
  }
  shape
}

check_symbol_takes <- function(symbol, value) {
  shape <- symbol_shape(symbol)
  if (shape$const) {
    cur_abort("argument", paste0(
      "`", shape$symbol, "` is const. Drop that word from its declaration to set it."
    ))
  }
  if (shape$is_bytes && !is.raw(value) && !is_buffer(value)) {
    cur_abort("argument", paste0(
      "No buffer has the type of `", shape$symbol, "`. ",
      "Give its bytes as a raw vector, from writeBin()."
    ))
  }
}

# A copy's errors speak of `dst` and `src`, and here one `end` is called `symbol`.
naming_symbol <- function(end, copy) {
  withCallingHandlers(copy, cur_error = function(error) {
    error$message <- gsub(paste0("`", end, "`"), "`symbol`", error$message, fixed = TRUE)
    stop(error)
  })
}

#' @rdname cuda_module
#' @export
cudaMemcpyToSymbol <- function(symbol, src, count = NULL, offset = 0, kind = NULL) {
  check_symbol_takes(given(symbol), given(src))
  offset <- check_count(offset, "offset")
  naming_symbol("dst", cudaMemcpy(symbol, given(src), count, kind = kind, dst_offset = offset))
}

#' @rdname cuda_module
#' @export
cudaMemcpyFromSymbol <- function(dst, symbol, count = NULL, offset = 0, kind = NULL) {
  if (missing(dst)) refuse_missing_end()
  extent <- list(count, NULL, kind, 0, check_count(offset, "offset"))
  symbol_shape(given(symbol))
  if (is.call(substitute(dst))) refuse_pointer_arithmetic(substitute(dst), "dst")
  place <- if (is.call(substitute(dst))) evaluated_destination(substitute(dst), sys.nframe())
  if (!is.null(place)) dst <- eval(place$target, place$env)
  filled <- naming_symbol("src", native(C_cudaMemcpy, dst, symbol, extent, NULL, NULL))
  invisible(if (is.null(filled)) dst else rebind(dst, filled, place, sys.nframe()))
}
