# Whether a translation still holds for a call, and the numbers and tables that it then takes.
# translate-resolve-outside.R records what is checked here.

# The value of an outside_reference(), or the error that getting it raises.
read_reference <- function(reference, arguments) {
  place <- if (reference$is_argument) arguments else reference$binding$env
  tryCatch(eval(reference$expr, place, baseenv()), error = identity)
}

# A table as a kernel takes it: an R vector or a buffer.
table_values <- function(x) if (inherits(x, "cuda_vector") || is_cuda(x)) lent_buffer(x) else x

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

names_still_hold <- function(plan) {
  for (check in plan$checks) {
    now <- mget(check$names, check$env, check$modes, ifnotfound = list(NULL), inherits = TRUE)
    if (!identical(now, check$values)) {
      return(FALSE)
    }
  }
  TRUE
}

# A list of the captured numbers and the tables as they are now, or NULL if the plan no longer
# holds.
current_captures <- function(plan, arguments) {
  for (pin in plan$pins) {
    if (!identical(read_reference(pin, arguments), pin[["value"]])) {
      return(NULL)
    }
  }
  if (!names_still_hold(plan)) {
    return(NULL)
  }
  if (length(plan$captures) + length(plan$tables) == 0L) {
    return(list())
  }
  numbers <- lapply(plan$captures, read_reference, arguments)
  tables <- lapply(plan$tables, function(table) table_values(read_reference(table, arguments)))
  holds <- identical(vapply(numbers, type_of_scalar, ""), plan$capture_types) &&
    identical(lapply(tables, table_form), lapply(plan$tables, `[[`, "form"))
  if (holds) c(numbers, tables)
}
