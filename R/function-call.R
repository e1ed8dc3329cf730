# A call of a cuda_function: from its arguments to a plan, and from the outputs to its result.

# The body of every cuda_function. That is saved with it, so this name must stay.
.run_function <- function() {
  frame <- parent.frame()
  quick <- .Call(C_anchor_env, parent.env(frame)$.record$anchor)$quick
  inputs <- .Call(C_quick_inputs, frame, quick$recipe)
  if (!is.null(inputs) && quick$is_direct) {
    result <- .Call(C_function_run, quick$name, inputs, frame$.n)
    if (is.call(result)) {
      result <- act_on_report(result[[1L]], C_function_run, quick$name, inputs, frame$.n)
    }
    if (!is.null(result)) {
      return(if (is.null(quick$labels)) result else `names<-`(result, quick$labels))
    }
  }
  run_in_frame(frame, inputs)
}

supplied_arguments <- function(session, frame) {
  absent <- eval(session$count_absent, frame)
  if (absent[[1L]] > 0L) {
    cur_abort("argument", paste0(
      "The argument ", first_unused(frame), " is unused. The function takes (",
      toString(c(session$names, ".n")), ")."
    ))
  }
  list(arguments = mget(session$names[absent[-1L] == 0L], frame), n = frame$.n)
}

# By its name, or else by its code.
first_unused <- function(frame) {
  unused <- eval(as.call(list(substitute, quote(list(...)))), frame)[2L]
  text <- c(names(unused), "")[[1L]]
  if (!nzchar(text)) text <- strtrim(deparse(unused[[1L]], nlines = 1L), 40L)
  paste0("`", text, "`")
}

# Text, functions and NULL are seen whole without being named in `whole`.
is_whole_argument <- function(session, arguments) {
  is_named <- names(arguments) %in% session$whole
  types <- vapply(arguments, typeof, "")
  is_several <- !is_named & types %in% c("list", "character")
  is_several[is_several] <- types[is_several] == "list" | lengths(arguments[is_several]) != 1L
  if (any(is_several)) {
    cur_abort("argument", paste0(
      "`", names(arguments)[is_several][[1L]], "` is a list, or text of another length than 1, ",
      "which cannot be taken an element at a time. To pass all of it, name it in `whole`."
    ))
  }
  is_named | types %in% setting_types
}

run_session <- function(session, arguments, n) {
  is_whole <- is_whole_argument(session, arguments)
  whole <- if (any(is_whole)) lapply(arguments[is_whole], lent_buffer)
  resident <- length(whole_buffers(session, whole)) > 0L
  plan <- totals <- NULL
  outputs <- with_input_attributes(arguments[!is_whole], resident = resident, function(inputs) {
    call <- prepare_call(session, inputs, whole)
    plan <<- call$plan
    values <- run_checked_plan(session, plan, call$inputs, n, arguments)
    if (plan$kind == "map") {
      return(values)
    }
    totals <<- values
    NULL
  })
  if (resident && any_cuda(arguments)) outputs <- as_device_vectors(outputs)
  call_result(session, plan, if (plan$kind == "map") outputs else totals, arguments, n)
}

run_checked_plan <- function(session, plan, inputs, n, arguments) {
  values <- run_function_plan(plan, inputs, n)
  raise_first_stop(session, plan, inputs, arguments)
  values
}

call_result <- function(session, plan, values, arguments, n) {
  if (plan$kind == "reduce") {
    return(
      if (is.null(plan[["second"]])) values[[1L]] else run_second_stage(plan, arguments, values)
    )
  }
  for (i in which(lengths(plan$forms) > 0L)) {
    inputs <- arguments[plan$inputs$names]
    values[[i]] <- as_columns(values[[i]], plan$forms[[i]], inputs, n, session$stage)
  }
  if (plan$is_list) `names<-`(values, names(plan$forms)) else values[[1L]]
}

# Those that help to decide the precision, and make the results buffers. A second stage always gives
# R's doubles.
whole_buffers <- function(session, whole) {
  if (length(whole) > 0L && session$stage != "second") Filter(is_buffer, whole)
}

# A list with each output, or with the value of each reduction.
run_function_plan <- function(plan, inputs, n, as_buffers = plan$inputs$resident,
                              as_integer64 = any(vapply(inputs, is_integer64, NA))) {
  if (plan$kind == "map") {
    outputs <- run_plan(C_plan_map, plan$cache_name, inputs, plan, n, as_buffers)
    for (i in if (!as_buffers) plan$counts) outputs[[i]] <- as_r_counts(outputs[[i]])
    return(outputs)
  }
  statistics <- lapply(plan$reductions, function(reduction) summary_statistics[[reduction$name]])
  reduced <- run_plan(
    C_plan_reduce, plan$cache_name, inputs, plan, n, statistics, as.list(plan$outputs)
  )
  for (i in seq_along(reduced)) {
    reduction <- plan$reductions[[i]]
    reduced[[i]] <- reduced_value(reduced[[i]], reduction$name, reduction$na_rm, as_integer64)
  }
  reduced
}

# Counts as R's generators give them: integers if every one fits. This is only for results on the
# host, since checking a buffer would wait for the device.
as_r_counts <- function(x) {
  if (max(x, -min(x, 0, na.rm = TRUE), na.rm = TRUE) > .Machine$integer.max) x else as.integer(x)
}

run_second_stage <- function(plan, arguments, totals) {
  second <- plan$second
  arguments <- arguments[names(arguments) %in% second$names]
  is_single <- !names(arguments) %in% second$whole & !vapply(arguments, is_setting, NA)
  arguments[is_single] <- lapply(arguments[is_single], function(x) unname(drop(to_host(x))))
  run_session(second, c(arguments, stats::setNames(totals, total_names(seq_along(totals)))), NULL)
}

# A vector for each element becomes a matrix, with the names that mapply() would give it.
as_columns <- function(output, form, inputs, n, stage) {
  if (stage == "second") {
    return(structure(output, names = form$labels, dim = if (length(form$dim) > 0L) form$dim))
  }
  if (form$length == 1L) {
    return(output)
  }
  lengths <- vapply(inputs, length, 0)
  n <- c(n, lengths[lengths != 1], 1)[[1L]]
  columns <- if (isTRUE(lengths[1L] == n)) value_attributes(inputs[[1L]])[["names"]]
  layout <- list(dim = as.integer(c(form$length, n)))
  if (!is.null(c(form$labels, columns))) layout$dimnames <- list(form$labels, columns)
  if (is_buffer(output)) {
    native(C_buffer_set_shape, output, list(attributes = layout))
    return(output)
  }
  dim(output) <- layout[["dim"]]
  dimnames(output) <- layout$dimnames
  output
}
