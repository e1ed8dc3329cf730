# Raises in R the error at which a kernel's first element stopped: see translate-resolve-stop.R.

# Where the kernel notes that element. In a capture it is empty, and a stop gives NA.
stop_record <- function(plan, inputs) {
  record <- native(C_plan_stop_record, inputs)
  if (length(record) == 0L && any(vapply(plan$messages, `[[`, NA, "is_own"))) {
    cur_abort("capture", paste(
      "A function with stop() or stopifnot() cannot be captured, as a graph cannot raise an error",
      "in R. Give NA for those elements instead."
    ))
  }
  record
}

raise_first_stop <- function(session, plan, inputs, arguments) {
  messages <- plan$messages
  record <- if (length(messages) > 0L) inputs[[length(inputs)]]
  note <- if (length(record) > 0L) to_host(record) else Inf
  if (is.infinite(note)) {
    return(invisible())
  }
  element <- note %/% length(messages) + 1
  message <- messages[[note %% length(messages) + 1]]
  text <- message$text
  # R can repeat the element, and so fill in its values, unless it would see other draws or globals.
  if (message$is_partial && !plan$random && is.null(session$saved)) {
    text <- c(message_from_r(session$definition, arguments, plan$inputs$names, element), text)[[1L]]
  }
  if (session$stage != "second") text <- paste0(text, " (element ", format_count(element), ")")
  cur_abort(if (message$is_own) "stop" else "unsupported", text, element = element)
}

message_from_r <- function(definition, arguments, per_element, element) {
  pick <- function(x) to_host(x[min(element, length(x))])
  arguments[per_element] <- lapply(arguments[per_element], pick)
  outcome <- tryCatch(
    suppressWarnings(do.call(definition, lapply(arguments, to_host), quote = TRUE)),
    simpleError = identity, error = function(error) NULL
  )
  if (inherits(outcome, "error")) conditionMessage(outcome)
}
