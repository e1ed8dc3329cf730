# Reading what a function takes from outside itself. The translator does so once, and
# function-checks.R again before each reuse of the kernel.

# The value of an outside_reference(), or the error that getting it raises.
read_reference <- function(reference, arguments) {
  place <- if (reference$is_argument) arguments else reference$binding$env
  tryCatch(eval(reference$expr, place, baseenv()), error = identity)
}

# What a kernel is compiled for, or else the reason that `x` cannot be a table.
table_form <- function(x) {
  if (!is_buffer(x) && !typeof(x) %in% c("logical", "integer", "double")) {
    return("it is neither numbers, logical values nor a buffer")
  }
  attributes <- value_attributes(x)
  class <- setdiff(attributes[["class"]], "integer64")
  type <- if (is_buffer(x)) {
    buffer_info(x)$type
  } else {
    sub(" .*", "", native(C_input_signature, list(x)))
  }
  count <- length(x)
  if (length(class) > 0L) {
    return(paste0(
      "it has class \"", class[[1L]], "\", whose rules a kernel does not know. Make it a plain ",
      "vector, as with as.vector() or as.integer()"
    ))
  }
  if (is.na(translated_type(type))) {
    return(paste0("a buffer of type \"", type, "\" holds no numbers that R code can use"))
  }
  if_short <- function(labels) if (length(labels) <= translation_limits[["length"]]) labels
  list(
    type = type, is_single = count == 1L, is_matrix = length(attributes[["dim"]]) == 2L,
    labels = if_short(attributes[["names"]]), margins = lapply(attributes[["dimnames"]], if_short)
  )
}

# Groups the recorded look-ups, so that each environment is searched by one call.
binding_checks <- function(bindings) {
  group_of <- utils::hashtab("address")
  groups <- vapply(bindings, function(binding) {
    if (is.null(group_of[[binding$env]])) utils::sethash(group_of, binding$env, length(group_of))
    group_of[[binding$env]]
  }, 0)
  lapply(unname(split(bindings, as.integer(groups))), function(group) {
    names <- vapply(group, `[[`, "", "name")
    modes <- vapply(group, `[[`, "", "mode")
    first <- !duplicated(paste(names, modes))
    values <- stats::setNames(lapply(group, `[[`, "value"), names)
    list(env = group[[1L]]$env, names = names[first], modes = modes[first], values = values[first])
  })
}
