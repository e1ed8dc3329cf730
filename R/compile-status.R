# Whether a compiler or a library is there and works, for cuda_sitrep() and cuda_install().

# `sought` lists the places that were searched, and `remedy` says what to do if it was not `found`.
component_status <- function(found, path = NA_character_, version = NA_character_,
                             sought = character(), remedy = NA_character_, notes = character()) {
  list(
    found = found, path = path, version = version, sought = sought, remedy = remedy, notes = notes
  )
}

# A compiler that was found may still not work, so this compiles an empty kernel, with no cache.
status_after_trial <- function(status, compile, target) {
  status <- do.call(component_status, status)
  if (status$found) {
    trial <- kernel_program("__global__ void trial() {}", label = "an empty kernel")
    outcome <- tryCatch(compile(trial, target), cur_error = identity)
    if (inherits(outcome, "cur_error")) {
      status$found <- FALSE
      status$remedy <- conditionMessage(outcome)
    }
  }
  status
}
