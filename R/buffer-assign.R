# Assigning into a buffer. A user's assignment changes the buffer itself. R's own functions, such as
# pmax() and replace(), assign into their arguments and count on getting a copy, so they get one.

#' @rdname buffers
#' @export
`[<-.cuda_device_memory` <- function(x, ..., value) {
  indices <- dots_values()
  positions <- select_on_device(x, indices) %||% positions_in(x, indices, TRUE, assigning = TRUE)
  write_elements(assignment_target(x, substitute(x), parent.frame(), value), positions, value)
}

#' @rdname buffers
#' @export
`[[<-.cuda_device_memory` <- function(x, ..., value) {
  indices <- dots_values()
  position <- one_position(x, indices)
  write_elements(assignment_target(x, substitute(x), parent.frame(), value), position, value)
}

write_elements <- function(x, positions, value) {
  value <- as_elements_of(x, value)
  if (!is.null(dim(positions))) dim(positions) <- NULL
  if (anyNA(positions)) {
    if (length(value) != 1L) {
      cur_abort("argument", "An index with NA takes a single value. Give one, or use which().")
    }
    positions <- positions[!is.na(positions)]
  }
  # Threads write in no order, and in R the last of two values for one place wins.
  if (length(value) == length(positions) && is.unsorted(positions, strictly = TRUE)) {
    last <- !duplicated(positions, fromLast = TRUE)
    positions <- positions[last]
    value <- value[last]
  }
  native(C_assign, x, positions, value)
  x
}

# The base and recommended packages.
r_packages <- c(
  "base", "compiler", "graphics", "grDevices", "grid", "methods", "parallel", "splines", "stats",
  "stats4", "tcltk", "tools", "utils", "boot", "class", "cluster", "codetools", "foreign",
  "KernSmooth", "lattice", "MASS", "Matrix", "mgcv", "nlme", "nnet", "rpart", "spatial", "survival"
)

# `x` or a copy, for an assignment of `value` that was made in `frame`. The call gave `x` as
# `expression`.
assignment_target <- function(x, expression, frame, value) {
  # Only the form `x[i] <- value` passes `*tmp*`. When lapply() or Reduce() calls `[<-`, it does so
  # for the user.
  assigner <- if (identical(expression, quote(`*tmp*`))) r_function_of(frame)
  if (is.null(assigner)) {
    return(x)
  }
  wider <- wider_type(x, value)
  if (is.null(wider) && identical(frame$.cur_copy, x)) {
    return(x)
  }
  copy <- with_device(
    buffer_info(x)$device,
    if (is.null(wider)) duplicate_buffer(x) else to_device(x, wider)
  )
  # Nothing tells whether a buffer has a second name, so a copy is written twice only by a function
  # that is known to give it none. This one, which ave() uses, assigns once for each group.
  if (identical(assigner, `split<-.default`)) frame$.cur_copy <- copy
  copy
}

# The type to which R would widen whole numbers, if `x` cannot hold `value`. Otherwise NULL.
wider_type <- function(x, value) {
  type <- buffer_info(x)$type
  if (!type %in% c("logical", "int") || !is.null(class_attributes(buffer_attributes(x)))) {
    return(NULL)
  }
  value <- to_host(value)
  if (!is.numeric(value) || is.object(value)) {
    return(NULL)
  }
  ends <- if (type == "int") c(-1, 1) * .Machine$integer.max else 0:1
  fits <- value >= ends[[1L]] & value <= ends[[2L]] & value == trunc(value) & !is.nan(value)
  if (!all(fits, na.rm = TRUE)) if (is.integer(value)) "int" else "double"
}

# The function of R's own packages whose body is running in `frame`, or NULL.
r_function_of <- function(frame) {
  home <- topenv(frame, NULL)
  if (!isNamespace(home) || !getNamespaceName(home) %in% r_packages) {
    return(NULL)
  }
  # eval() adds a call in the frame where it runs the user's code, as in `lapply(code, eval)`.
  calls <- which(vapply(sys.frames(), identical, NA, frame))
  assigner <- if (length(calls) == 1L) sys.function(calls)
  if (typeof(assigner) == "closure") assigner
}

# `value` in the units or codes that `x` stores. The class's own `[<-` knows how to convert it.
as_elements_of <- function(x, value) {
  shape <- native(C_buffer_shape, x)
  is_plain <- isTRUE(shape$bits) || is.null(class_attributes(shape$attributes))
  if (is_buffer(value)) {
    is_int64 <- is_plain && buffer_info(value, "value")$type == "int64"
    value <- if (is_int64) download_integer64(value) else to_host(value)
  }
  if (inherits(value, "integer64")) load_bit64()
  if (!is.null(shape$attributes[["levels"]])) {
    return(level_codes(value, shape$attributes[["levels"]]))
  }
  if (is_plain) {
    return(value)
  }
  if (inherits(value, "integer64")) value <- int64_exact_doubles(value, "The buffer's class")
  elements <- x[0L]
  tryCatch(elements[seq_along(value)] <- value, error = function(e) {
    cur_abort("argument", sprintf(
      "`value` does not suit a buffer of class \"%s\": %s.",
      class(elements)[[1L]], conditionMessage(e)
    ))
  })
  elements
}

level_codes <- function(value, levels) {
  codes <- match(as.character(value), levels)
  if (any(is.na(codes) & !is.na(value))) {
    cur_abort("argument", "`value` is not among the factor's levels. Use one of them, or NA.")
  }
  codes
}
