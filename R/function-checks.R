# Whether a translation still holds for a call, and the numbers and tables that it then takes.
# translate-resolve-outside.R records what is checked here.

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
  tables <- lapply(plan$tables, function(table) lent_buffer(read_reference(table, arguments)))
  holds <- identical(vapply(numbers, type_of_scalar, ""), plan$capture_types) &&
    identical(lapply(tables, table_form), lapply(plan$tables, `[[`, "form"))
  if (holds) c(numbers, tables)
}
