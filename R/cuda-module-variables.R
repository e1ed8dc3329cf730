# A module's variables, as buffers. The `symbol` in such a buffer's shape is the variable's name.

module_variable <- function(state, name, device) {
  key <- paste(name, "on", device)
  buffer <- state$members[[key]]
  if (native(C_handle_info, buffer)$state == "live") {
    return(buffer)
  }
  variables <- compile_kernel(state, device_target(device))$variables
  at <- match(name, variables$name)
  if (is.na(at)) {
    cur_abort("argument", paste0("On this device the module has no variable `", name, "`. Check its #if lines."))
  }
  handle <- loaded_handle(state, device)
  buffer <- native(C_kernel_variable, handle, device, variables$symbol[[at]], variables$type[[at]])
  # The compiler has built a constant's value into the code, and may have put it in read-only memory.
  if (variables$const[[at]]) buffer <- duplicate_buffer(buffer) else state$members[[key]] <- buffer
  native(C_buffer_set_shape, buffer, list(symbol = name, const = variables$const[[at]]))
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

check_symbol <- function(symbol, writing) {
  if (is_buffer(symbol)) buffer_info(symbol, "symbol")
  shape <- if (is_buffer(symbol)) native(C_buffer_shape, symbol)
  if (is.null(shape$symbol)) {
    cur_abort("argument", "`symbol` must be a variable of a module, as in `m$name` for `m <- cuda_module(...)`.")
  }
  if (writing && shape$const) {
    cur_abort("argument", paste0("`", shape$symbol, "` is const. Drop that word from its declaration to set it."))
  }
  symbol
}

#' @rdname cuda_module
#' @export
cudaMemcpyToSymbol <- function(symbol, src, count = NULL, offset = 0) {
  symbol <- check_symbol(given(symbol), writing = TRUE)
  naming_operands(c(dst = "symbol"), cudaMemcpy(symbol, given(src), count, dst_offset = check_count(offset, "offset")))
}

#' @rdname cuda_module
#' @export
cudaMemcpyFromSymbol <- function(dst, symbol, count = NULL, offset = 0) {
  if (missing(dst)) stop_no_ends()
  extent <- list(count, NULL, NULL, 0, check_count(offset, "offset"))
  symbol <- check_symbol(given(symbol), writing = FALSE)
  place <- if (is.call(substitute(dst))) pinned_place(substitute(dst), sys.nframe())
  if (!is.null(place)) dst <- eval(place$target, place$env)
  filled <- naming_operands(c(src = "symbol"), native(C_cudaMemcpy, dst, symbol, extent, NULL, NULL))
  invisible(if (is.null(filled)) dst else rebind(dst, filled, place, sys.nframe()))
}
