# Saving under use_cuda(). The file holds plain values and R's own functions, so an R without cur
# reads it as if cur had never been there.

# `x` as it is to be saved, or NULL if that is as it is. Environments are not searched.
saved_copy <- function(x) {
  hidden_function <- function(f) {
    if (is_part_of_cur(f) && isTRUE(environment(f)[[".version"]]$is_attached)) original_of(f)
  }
  plain_copy_of(x, hidden_function, saved_elements)
}

# A vector that has been destroyed is saved as lost: see src/lost.c.
saved_elements <- function(x) {
  as_it_is <- function(error) unclass(x)
  tryCatch(download_elements(x), cur_fault_error = as_it_is, cur_handle_error = as_it_is)
}

with_saved_object <- function(object, ...) list(object = saved_copy(object) %||% object, ...)

add_row(c("saveRDS", "serialize"), with_saved_object, rewrites = TRUE)

# The variables are read from an environment in front of theirs, which has the copies.
with_saved_variables <- function(..., list = character(), envir = current_attempt()$.caller) {
  given <- as.list(substitute(c(...)))[-1L]
  is_setting <- (names(given) %||% character(length(given))) %in% names(formals(save))
  settings <- lapply(which(is_setting), function(at, frame) eval(call("...elt", at), frame),
    frame = environment()
  )
  names(settings) <- names(given)[is_setting]
  is_bare <- missing(list) && all(is_setting)
  if (!all(is_setting)) list <- c(list, as.character(given[!is_setting]))
  copies <- base::list()
  for (name in if (is.character(list) && is.environment(envir)) setdiff(list, c("", NA))) {
    copy <- saved_copy(.Call(C_known_value, as.name(name), envir))
    if (!is.null(copy)) copies[[name]] <- copy
  }
  if (length(copies) > 0L) envir <- list2env(copies, parent = envir)
  c(settings, base::list(list = list, envir = envir)[c(!is_bare, TRUE)])
}

add_row("save", with_saved_variables, rewrites = TRUE)
