# A call that repeats the last one is spared most of the checks in R. src/function.c gathers its
# inputs by the `recipe` made here, or gives NULL if anything has changed. If those have the same
# `signature` and no attributes, the plan still holds. One that `is_direct` then needs only a
# launch.

# `inputs` are those for each element, the captured numbers and the tables of a call that `plan`
# serves.
quick_call <- function(session, plan, arguments, inputs) {
  if (any(vapply(plan$tables, has_layout, NA))) {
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
    lapply(c(plan$captures, plan$tables), outside)
  )
  list(
    recipe = list(
      session$count_absent, c(0L, !session$names %in% names(arguments)),
      lapply(names(arguments), as.name), vapply(arguments, is_buffer, NA),
      length(plan$inputs$names), lookups, length(inputs)
    ),
    is_direct = is_direct_plan(plan), name = plan$cache_name, labels = names(plan$forms),
    signature = native(C_input_signature, inputs)
  )
}

has_layout <- function(table) table$form$is_matrix || !is.null(table$form$labels)

# Whether the gathered inputs are all that the kernel takes, and its buffers are the call's result.
is_direct_plan <- function(plan) {
  plan$kind == "map" && plan$inputs$resident && !plan$random &&
    plan$is_list == (length(plan$outputs) > 1L) &&
    length(c(plan$tables, plan$messages, unlist(plan$forms))) == 0L
}

# The call in `frame`, from its gathered `inputs` if there are any.
run_in_frame <- function(frame, inputs) {
  session <- function_session(parent.env(frame))
  plan <- session$latest
  is_repeat <- !is.null(inputs) && !native(C_inputs_have_attributes, inputs) &&
    identical(.Call(C_input_signature, inputs), session$quick$signature)
  if (!is_repeat) {
    call <- supplied_arguments(session, frame)
    return(run_session(session, call$arguments, call$n))
  }
  # The arguments are wanted only for a matrix of results, a second stage or an error.
  delayedAssign("arguments", supplied_arguments(session, frame)$arguments)
  names(inputs) <- c(plan$inputs$names, character(length(plan$captures)), names(plan$tables))
  values <- run_checked_plan(session, plan, kernel_arguments(plan, inputs), frame$.n, arguments)
  call_result(session, plan, values, arguments, frame$.n)
}
