# A call on buffers that repeats the last one takes two native steps, and runs almost no R code.
# src/function.c gathers its inputs by the `recipe` made here. If anything is different, that or the
# launch gives NULL, and the call goes the long way.

quick_call <- function(session, plan, arguments) {
  if (!has_plain_outputs(plan) || !all(vapply(plan$tables, is_plain_table, NA))) {
    return(NULL)
  }
  # The primitive itself, as a variable could have its name.
  lookup <- function(exprs, env, expected = NULL) list(as.call(c(list, exprs)), env, expected)
  outside <- function(reference, ...) lookup(list(reference$expr), reference$binding$env, ...)
  lookups <- c(
    lapply(plan$checks, function(check) {
      lookup(lapply(check$names, as.name), check$env, unname(check$values))
    }),
    lapply(plan$pins, function(pin) outside(pin, list(pin[["value"]]))),
    list(lookup(lapply(plan$inputs$names, as.name), NULL)),
    lapply(c(plan$captures, plan$tables), outside)
  )
  count <- length(plan$inputs$names) + length(plan$captures)
  list(
    name = plan$cache_name, labels = names(plan$forms), random = plan$random,
    tables = count + seq_along(plan$tables),
    is_complete = !plan$random && length(plan$tables) == 0L,
    recipe = list(
      session$count_absent, c(0L, !session$names %in% names(arguments)),
      lapply(names(arguments), as.name), vapply(arguments, is_buffer, NA), lookups,
      count + length(plan$tables)
    )
  )
}

# Whether the kernel's buffers are the call's result as they stand.
has_plain_outputs <- function(plan) {
  plan$kind == "map" && plan$inputs$resident && plan$is_list == (length(plan$outputs) > 1L) &&
    length(c(plan$messages, unlist(plan$forms))) == 0L
}

is_plain_table <- function(table) !table$form$is_matrix && is.null(table$form$labels)

# The gathered `inputs`, with the seed and the tables' lengths among them.
completed_inputs <- function(quick, inputs, seed) {
  others <- inputs[seq_len(length(inputs) - length(quick$tables))]
  with_tables(c(others, seed), inputs[quick$tables])
}
