# What a cuda_function keeps, and how it survives saveRDS().
#
# Its environment holds one `.record`, which is the saved form:
#   version     3. Versions 1 and 2 have no `reduce`, and 1 has no `whole`.
#   definition  the R function, and `label`, its name
#   whole       the names of the arguments that every element sees whole
#   reduce      as given to cuda_function()
#   anchor      holds this session's translations, none of which is saved (src/anchor.c)
#   saved       copies of the global functions and data that the definition uses
# R saves a function's environments, but not the global one. So the anchor, which is written before
# `saved`, brings those copies up to date as it is written.

function_version <- 3L

new_function_home <- function(definition, label, whole, reduce) {
  home <- new.env(parent = topenv())
  saved <- list("function" = new.env(parent = baseenv()), any = new.env(parent = baseenv()))
  home$.record <- list(
    version = function_version, definition = definition, label = label, whole = whole,
    reduce = reduce, anchor = raw(), saved = saved
  )
  start_session(home, restored = FALSE)
  home
}

function_session <- function(home) {
  if (!isTRUE(home$.record$version %in% seq_len(function_version))) {
    cur_abort("unsupported", paste(
      "This function was saved by a later version of cur.",
      "Update cur, or call cuda_function() on its definition again."
    ))
  }
  session <- anchored_env(home$.record$anchor)
  if (is.null(session)) start_session(home, restored = TRUE) else session
}

new_session <- function(definition, label, whole, saved, stage = "only") {
  names <- as.character(names(formals(definition)))
  # The primitives themselves, as an argument could have the name of any of them.
  tests <- lapply(names, function(name) as.call(list(missing, as.name(name))))
  list2env(parent = emptyenv(), list(
    definition = definition, label = label, names = names, whole = whole, stage = stage,
    count_absent = as.call(c(c, as.call(list(...length)), tests)),
    saved = saved, translations = new.env(parent = emptyenv())
  ))
}

start_session <- function(home, restored) {
  record <- home$.record
  session <- new_session(record$definition, record$label, record$whole, if (restored) record$saved)
  session$reduce <- if (record$version < 3L) TRUE else record$reduce
  session$on_save <- function() if (!restored) refresh_globals(session, record$saved)
  home$.record$anchor <- new_anchor(session)
  session
}

# A function that no longer translates keeps the copies that it had, since saving must not fail.
refresh_globals <- function(session, saved) {
  quietly <- function(expr) tryCatch(expr, error = function(error) NULL)
  keep_globals(saved, quietly(written_bindings(session$definition)))
  required <- session$names[is_empty_argument(as.list(formals(session$definition)))]
  for (names in unique(list(session$names, required))) {
    whole <- intersect(names, session$whole)
    plan <- quietly(early_translation(session, setdiff(names, whole), whole = whole))
    keep_globals(saved, translation_bindings(plan))
  }
}

translation_bindings <- function(plan) {
  if (!is.null(plan)) c(plan$bindings, plan$outside, translation_bindings(plan$early_second))
}

# What a translation uses can depend on the call. So these are the bindings of every name that is
# written in `f`, or in a function that it leads to, and that may be read from outside.
written_bindings <- function(f, seen = utils::hashtab("address")) {
  if (typeof(f) != "closure" || isNamespace(topenv(environment(f))) || !is.null(seen[[f]])) {
    return(NULL)
  }
  utils::sethash(seen, f, TRUE)
  code <- as.call(c(as.name("{"), unname(Filter(is.language, as.list(formals(f)))), body(f)))
  free <- free_names(call("function", formals(f), body(f)))
  variables <- intersect(used_names(code, calls = FALSE), free)
  scope <- list(env = environment(f))
  bindings <- c(
    lapply(variables, find_binding, scope = scope, mode = "any"),
    lapply(used_names(code), find_binding, scope = scope, mode = "function")
  )
  bindings <- Filter(is_users_binding, bindings)
  values <- lapply(bindings, `[[`, "value")
  c(bindings, unlist(lapply(functions_among(values), written_bindings, seen), recursive = FALSE))
}

is_users_binding <- function(binding) {
  name <- binding$name
  is_rs <- binding$mode == "function" && is_translated_name(name) &&
    (is_part_of_r(original_of(binding$value)) || !can_replace_builtin(binding$value, name))
  !is.null(binding$value) && !is_rs
}

functions_among <- function(values) {
  Filter(
    is.function, c(values, unlist(lapply(Filter(is.list, values), unclass), recursive = FALSE))
  )
}

keep_globals <- function(saved, bindings) {
  for (binding in Filter(function(binding) binding$global, bindings)) {
    # R's own functions are left out: the session that restores this has its own.
    if (isTRUE(binding$builtin)) {
      suppressWarnings(rm(list = binding$name, envir = saved[[binding$mode]]))
    } else {
      value <- get0(binding$name, binding$env, binding$mode)
      assign(binding$name, value, envir = saved[[binding$mode]])
    }
  }
}

#' @export
function_source.cuda_function <- function(callee, saved) { # nolint: object_name_linter.
  session <- session_of(callee)
  list(definition = session$definition, saved = session$saved)
}
