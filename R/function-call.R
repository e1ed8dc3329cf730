# A call of a cuda_function: from its arguments to a plan, and from the outputs to its result.

# The body of every cuda_function. That is saved with it, so this name must stay.
.run_function <- function() {
  frame <- parent.frame()
  quick <- .Call(C_anchor_env, parent.env(frame)$.record$anchor)$quick
  inputs <- .Call(C_quick_inputs, frame, quick$recipe)
  seed <- NULL
  if (!is.null(inputs)) {
    if (quick$random) seed <- cuda_seed()
    if (!quick$is_complete) inputs <- completed_inputs(quick, inputs, seed)
    result <- .Call(C_function_run, quick$name, inputs, frame$.n)
    if (is.call(result)) {
      result <- settle(result[[1L]], C_function_run, quick$name, inputs, frame$.n)
    }
    if (!is.null(result)) {
      return(if (is.null(quick$labels)) result else `names<-`(result, quick$labels))
    }
  }
  session <- function_session(parent.env(frame))
  call <- supplied_arguments(session, frame)
  run_session(session, call$arguments, call$n, seed)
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

# `seed` is one that has already been drawn for this call.
run_session <- function(session, arguments, n, seed = NULL) {
  is_whole <- is_whole_argument(session, arguments)
  whole <- if (any(is_whole)) lapply(arguments[is_whole], table_values)
  resident <- length(whole_buffers(session, whole)) > 0L
  call <- values <- NULL
  outputs <- with_input_attributes(arguments[!is_whole], resident = resident, function(inputs) {
    call <<- prepare_call(session, inputs, whole, seed)
    values <<- run_function_plan(call$plan, call$inputs, n)
    raise_first_stop(session, call, arguments, is_whole)
    if (call$plan$kind == "map") values
  })
  plan <- call$plan
  if (plan$kind == "reduce") {
    return(if (is.null(plan$second)) values[[1L]] else run_second_stage(plan, arguments, values))
  }
  for (i in which(lengths(plan$forms) > 0L)) {
    outputs[[i]] <- as_columns(
      outputs[[i]], plan$forms[[i]], arguments[!is_whole], n, session$stage
    )
  }
  if (resident && native(C_has_device_vector, arguments)) outputs <- adopted(outputs)
  if (plan$is_list) `names<-`(outputs, names(plan$forms)) else outputs[[1L]]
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

# R's generators give integers if every count fits. A buffer is not looked at, as that would wait.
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

# The most translations that are kept for one signature, each for other text, functions or lengths.
most_translations <- 32L

# The `plan` that serves these per-element inputs and `whole` arguments, and all the kernel's
# `inputs`. A translation is kept with its function, since it holds only while what it used does.
prepare_call <- function(session, inputs, whole, seed = NULL) {
  signature <- native(C_input_signature, c(inputs, whole_buffers(session, whole)))
  arguments <- c(inputs, whole)
  given <- match(c(names(inputs), "", names(whole)), session$names)
  key <- paste(c("inputs:", signature, given), collapse = " ")
  captures <- NULL
  for (plan in session$translations[[key]]) {
    captures <- current_captures(plan, arguments)
    if (!is.null(captures)) break
  }
  if (is.null(captures)) {
    plan <- translate_session(session, names(inputs), signature, names(whole), arguments)
    kept <- Filter(names_still_hold, session$translations[[key]])
    session$translations[[key]] <- utils::head(c(list(plan), kept), most_translations)
    captures <- current_captures(plan, arguments)
    if (is.null(captures)) {
      cur_abort("unsupported", "A name that the function uses changes each time that it is read.")
    }
  }
  session$latest <- plan
  session$quick <- plan$quick
  tables <- captures$tables
  if (length(plan$messages) > 0L) tables <- c(tables, list(stop_record(plan, c(inputs, tables))))
  if (plan$random && is.null(seed)) seed <- cuda_seed()
  list(
    plan = plan, inputs = with_tables(c(inputs, captures$numbers, if (plan$random) seed), tables)
  )
}

# Each table's length is taken from the very object that the kernel gets.
with_tables <- function(inputs, tables) {
  if (length(tables) == 0L) {
    return(inputs)
  }
  `attr<-`(c(inputs, lapply(tables, length), tables), "tables", length(tables))
}

# By default for double vectors, as before any call.
translate_session <- function(session, names = setdiff(session$names, whole),
                              signature = toString(rep("double vector", length(names))),
                              whole = session$whole, arguments = NULL) {
  call <- list(whole = whole, arguments = arguments, stage = session$stage)
  plan <- translate_plan(session$definition, session$label, names, signature, session$saved, call)
  plan$signature <- signature
  plan$cache_name <- paste(checksum(charToRaw(plan$source)), collapse = "")
  if (!is.null(plan$second_stage)) {
    label <- paste(session$label, "totals")
    plan$second <- new_session(plan$second_stage, label, session$whole, session$saved, "second")
  }
  if (!is.null(arguments)) plan$quick <- quick_call(session, plan, arguments)
  plan
}
