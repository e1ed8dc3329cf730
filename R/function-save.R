# What a cuda_function keeps, and how it survives saveRDS().
#
# Its environment holds one `.record`, which is the saved form:
#   version     function_version; a change to these fields needs a new one
#   definition  the R function, and `label`, its name
#   anchor      holds this session's translations, none of which is saved (src/anchor.c)
#   saved       copies of the global functions and numbers that the definition uses
# R saves a function's environments, but not the global one. So the anchor, which is written before
# `saved`, brings those copies up to date as it is written.

function_version <- 1L

new_function_home <- function(definition, label) {
  home <- new.env(parent = topenv())
  saved <- list("function" = new.env(parent = baseenv()), any = new.env(parent = baseenv()))
  home$.record <- list(
    version = function_version, definition = definition, label = label,
    anchor = raw(), saved = saved
  )
  start_session(home, restored = FALSE)
  home
}

function_session <- function(home) {
  if (!identical(home$.record$version, function_version)) {
    cur_abort("unsupported", paste(
      "This function was saved by a later version of cur.",
      "Update cur, or call cuda_function() on its definition again."
    ))
  }
  session <- anchored_env(home$.record$anchor)
  if (is.null(session)) start_session(home, restored = TRUE) else session
}

start_session <- function(home, restored) {
  record <- home$.record
  names <- as.character(names(formals(record$definition)))
  # The primitives themselves, as an argument could have the name of any of them.
  tests <- lapply(names, function(name) as.call(list(missing, as.name(name))))
  session <- list2env(parent = emptyenv(), list(
    definition = record$definition, label = record$label, names = names,
    count_absent = as.call(c(c, as.call(list(...length)), tests)),
    saved = if (restored) record$saved, translations = new.env(parent = emptyenv())
  ))
  session$on_save <- function() if (!restored) refresh_globals(session, record$saved)
  home$.record$anchor <- new_anchor(session)
  session
}

# A function that no longer translates keeps the copies that it had, since saving must not fail.
refresh_globals <- function(session, saved) {
  required <- session$names[is_empty_argument(as.list(formals(session$definition)))]
  translations <- lapply(unique(list(session$names, required)), function(names) {
    tryCatch(translate_session(session, names), error = function(error) NULL)
  })
  keep_globals(saved, translations)
}

keep_globals <- function(saved, translations) {
  for (translation in translations) {
    for (binding in c(translation$bindings, lapply(translation$captures, `[[`, "binding"))) {
      # R's own functions are left out: the session that restores this has its own.
      if (binding$global && !isTRUE(binding$builtin)) {
        assign(binding$name, binding$value, envir = saved[[binding$mode]])
      } else if (binding$global) {
        suppressWarnings(rm(list = binding$name, envir = saved[[binding$mode]]))
      }
    }
  }
}

# The R function behind a callee, and what stands in for its global environment.
function_source <- function(callee, saved) {
  if (!inherits(callee, "cuda_function")) {
    return(list(definition = callee, saved = saved))
  }
  session <- session_of(callee)
  list(definition = session$definition, saved = session$saved)
}
