# What cur changes in the session once there are device vectors, and undoes when it is unloaded.

session_state <- list2env(list(is_entered = FALSE), parent = emptyenv())

enter_session <- function() {
  if (session_state$is_entered) {
    return()
  }
  session_state$is_entered <- TRUE
  # What happened while C code read a vector is otherwise told only at cur's next call.
  addTaskCallback(name = "cur", function(...) {
    try(catch_up())
    try(give_late_warnings(handling = "shown"))
    TRUE
  })
  if (getRversion() < "4.3") {
    share_operators()
    setHook(packageEvent("bit64", "onLoad"), share_operators)
  }
}

leave_session <- function() {
  removeTaskCallback("cur")
  restore_operators()
  event <- packageEvent("bit64", "onLoad")
  setHook(event, Filter(Negate(is_part_of_cur), getHook(event)), "replace")
  session_state$is_entered <- FALSE
}
