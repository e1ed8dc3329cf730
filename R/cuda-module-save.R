# Keeping a module's variables through saveRDS().

# R writes the `anchor` first, which brings `kept` up to date: the `bytes` of each variable by name,
# or else the `failure` that kept them from being read.
saving_of_variables <- function(state, kept = new.env(parent = emptyenv())) {
  on_save <- function() {
    tryCatch(keep_variables(state, kept), cur_error = function(error) {
      kept$failure <- conditionMessage(error)
    })
  }
  list(anchor = new_anchor(list2env(list(on_save = on_save))), kept = kept)
}

keep_variables <- function(state, kept) {
  if (length(state$contents$variables) == 0L || is.null(state$resources)) {
    return()
  }
  is_loaded <- function(device) native(C_kernel_is_loaded, state$handle, device)
  device <- Find(is_loaded, unique(c(cudaGetDevice(), state$resources$device)))
  if (is.null(device)) {
    kept$bytes <- state$restored
    return()
  }
  variables <- variable_bytes(state, device)
  bytes <- lapply(variables$buffers, to_host)
  kept$bytes <- bytes[!names(bytes) %in% variables$pointers]
  address <- Find(function(name) any(bytes[[name]] != 0), variables$blank_pointers)
  kept$failure <- if (!is.null(address)) {
    sprintf("`%s` held an address, which means nothing here.", address)
  }
}

# The `buffers` of bytes over each variable that can change, and the names of the `pointers`. The
# source gives no value to the `blank_pointers`.
variable_bytes <- function(state, device) {
  variables <- compile_kernel(state, device_target(device))$variables
  over <- function(symbol) native(C_kernel_variable, state$handle, device, symbol, "raw")
  is_pointer <- variables$has_star & variables$type %in% "int64"
  list(
    buffers = lapply(stats::setNames(variables$symbol, variables$name)[!variables$const], over),
    pointers = variables$name[is_pointer],
    blank_pointers = variables$name[is_pointer & variables$is_blank]
  )
}

# The saved variables that a module is to start with when it is loaded, if it has been restored.
restored_variables <- function(state) {
  saving <- state$saving
  if (is.null(saving) || !is.null(anchored_env(saving$anchor))) {
    return(state$restored)
  }
  if (!is.null(saving$kept$failure)) {
    cur_abort("handle", paste(
      "This module's variables could not be saved:", saving$kept$failure,
      "Call cuda_module() again, and set them."
    ))
  }
  state$restored <- saving$kept$bytes
  state$saving <- saving_of_variables(state, saving$kept)
  state$restored
}

set_variables <- function(state, device, bytes) {
  buffers <- variable_bytes(state, device)$buffers
  for (name in intersect(names(buffers), names(bytes))) cudaMemcpy(buffers[[name]], bytes[[name]])
}
