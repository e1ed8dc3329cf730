# Finds or makes the plan for a call of a cuda_function, and the arguments of its kernel.

# The most translations that are kept for one signature, each for other text, functions or lengths.
most_translations <- 32L

# The `plan` that serves these per-element inputs and `whole` arguments, and all the kernel's
# `inputs`. A translation is kept with its function, since it holds only while what it used does.
prepare_call <- function(session, inputs, whole) {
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
    captures <- current_captures(plan, arguments)
    if (is.null(captures)) {
      cur_abort("unsupported", "A name that the function uses changes each time that it is read.")
    }
    plan$quick <- quick_call(session, plan, arguments, c(inputs, captures))
    kept <- Filter(names_still_hold, session$translations[[key]])
    session$translations[[key]] <- utils::head(c(list(plan), kept), most_translations)
  }
  session$latest <- plan
  session$quick <- plan$quick
  list(plan = plan, inputs = kernel_arguments(plan, c(inputs, captures)))
}

# `inputs` end with the plan's tables. The seed and the tables' lengths go before those, and each
# length is taken from the very object that the kernel gets.
kernel_arguments <- function(plan, inputs) {
  count <- length(plan$tables)
  if (length(plan$messages) > 0L) {
    inputs <- c(inputs, list(stop_record(plan, inputs)))
    count <- count + 1L
  }
  if (count == 0L) {
    return(if (plan$random) c(inputs, cuda_seed()) else inputs)
  }
  is_table <- seq_along(inputs) > length(inputs) - count
  tables <- inputs[is_table]
  counts <- lapply(tables, length)
  for (name in names(tables)[counts > .Machine$integer.max]) {
    cur_abort(
      "unsupported", paste0("`", name, "` has over 2^31 - 1 elements, too many for a table.")
    )
  }
  inputs <- c(inputs[!is_table], if (plan$random) cuda_seed(), counts, tables)
  `attr<-`(inputs, "tables", count)
}

# By default for double vectors, as before any call.
translate_session <- function(session, names = setdiff(session$names, whole),
                              signature = toString(rep("double vector", length(names))),
                              whole = session$whole, arguments = NULL) {
  call <- list(whole = whole, arguments = arguments, stage = session$stage, reduce = session$reduce)
  plan <- translate_plan(session$definition, session$label, names, signature, session$saved, call)
  plan$signature <- signature
  plan$cache_name <- cli::hash_raw_md5(charToRaw(plan$source))
  if (!is.null(plan$second_stage)) {
    label <- paste(session$label, "totals")
    plan$second <- new_session(plan$second_stage, label, session$whole, session$saved, "second")
  }
  plan
}
