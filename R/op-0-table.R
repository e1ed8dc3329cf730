# The one table of R's functions that cur implements. Each R/op-*.R file adds the rows of one
# family, so this file is named to be read before them.
#
# R/run-*.R make everything else from it: the S3 methods, the versions that use_cuda() attaches, the
# calls that with_cuda() takes over, and the manual's list.

# By the class that R dispatches on, and then by the function's name.
row_tables <- list(
  cuda_vector = new.env(), cuda_frame = new.env(), cuda_device_memory = new.env()
)

# By name, the `native` kind of each row that has one, and then its parameters.
native_rows <- new.env(parent = emptyenv())

# For an implementation that has made its arguments plain. NULL if the call is still not usual.
call_natively <- function(name, values) native(C_usual_call, name, values, native_rows[[name]])

# Adds a row for each of R's functions in `names`.
#   implementation  Takes those of R's arguments that it knows, by the same names and in the same
#                   order. Any other declines the call. It may end in `decline()` or `leave_to_r()`.
#                   NULL always declines. With `by_name`, it is made by calling this with the name.
#   family          Where the manual lists the row, with its `note`. NULL leaves it out.
#   doors           How a call arrives: as a "method" of R's generic, through a "version" that
#                   stands in for R's function, or both. Any row with a family also serves the
#                   "walker" of with_cuda(), and that may be its only door.
#   native          The kind of src/rust/bridge/usual_call.rs that makes its usual calls, if any.
#                   Every door tries that before the implementation.
#   package         Whose function it is, if not R's own.
#   walk            A list of what the walker needs to know beyond the usual:
#     cost            R's nanoseconds for an element, if not the family's. 0 is not worth an upload.
#     size            For a function that makes a vector, a function of any arguments that gives its
#                     length.
#     is_in_order     TRUE if R's function evaluates its arguments in the order of its parameters.
#     takes_labels    TRUE if the result has the arguments' code in it.
#     implementation  One for the walker alone.
#     moves           FALSE for one with a `size` whose first argument is not to be uploaded.
#     expands         TRUE if it can make a long vector from short ones.
#     classes         Those that it knows beyond factors, dates and times, or "complex".
#     internal        The name of what it stands in for, if that is not exported.
#     runs_r          TRUE if it only has R's function walked: see R/run-walked.R.
#   class           For a method, the class.
#   group, since    For a method, the S3 group that R dispatches on, and the first version of R that
#                   looks for one.
#   parameters      The arguments that the implementation knows, if not its own.
#   is_lazy         TRUE if R may leave all but the first argument unevaluated.
#   takes_mark      TRUE if, after a decline, R's function must get the call as it was written, and
#                   not plain copies of the arguments.
#   comes_first     TRUE if the method must come before those of factors, dates and times too.
#   rewrites        TRUE for a version that sees every call. Unless it `runs_r`, its implementation
#                   gives the list of arguments for the function that it hides.
#   finish          A function of what R's method gives.
add_row <- function(names, implementation = NULL, family = NULL, doors = "version", note = NULL,
                    class = "cuda_vector", by_name = FALSE, group = NULL, since = "0.0",
                    parameters = NULL, is_lazy = FALSE, takes_mark = FALSE, comes_first = FALSE,
                    rewrites = FALSE, finish = unmarked, package = NULL, walk = NULL,
                    native = NULL) {
  stopifnot(!names %in% names(row_tables[[class]]))
  for (name in names) {
    run <- if (by_name) do.call(implementation, list(name)) else implementation %||% no_kernel
    known <- parameters %||% names(formals(run))
    row_tables[[class]][[name]] <- list(
      implementation = run, known = c("", known),
      most = if ("..." %in% known) Inf else length(known),
      name = name, family = family, note = note, doors = doors, group = group, since = since,
      is_lazy = is_lazy, takes_mark = takes_mark, comes_first = comes_first, rewrites = rewrites,
      finish = finish, package = package, walk = walk, class = class
    )
    if (!is.null(native)) native_rows[[name]] <- c(native, known)
    if (identical(doors, "version") && !is.null(family)) needs_version[[name]] <- TRUE
  }
}

# A row for one of R's compiled routines, or for a method that is not exported. Only the walker
# comes to those. A routine gets its arguments by their places, and any other number of them
# declines, since R does not promise to keep it as it is. One that `returns_arguments`, as for .C(),
# gives a list of those that have names.
add_internal_row <- function(internal, implementation, package = "stats", cost = NULL,
                             walk = NULL, returns_arguments = FALSE) {
  parameters <- formals(implementation)
  counts <- c(length(parameters), sum(!vapply(parameters, is.null, NA)))
  run <- function(...) {
    values <- list(...)
    values$NAOK <- NULL # nolint: object_name_linter.
    need(length(values) %in% counts, "this version of R has another routine for it")
    result <- on_device_of(
      values, call_with("f", unname(values), list2env(list(f = implementation)))
    )
    if (!returns_arguments) {
      return(result)
    }
    need(setequal(names(result), setdiff(names(values), "")), "R's routine has other results")
    `names<-`(result[match(names(values), names(result))], names(values))
  }
  walk <- c(walk, list(internal = internal), cost = cost)
  add_row(sub("^[.]", "", internal), run, "Models", "walker", package = package, walk = walk)
}

# By name, what takes the place of a row's implementation if an argument is complex.
complex_rows <- new.env(parent = emptyenv())

add_complex_row <- function(names, make) {
  for (name in names) complex_rows[[name]] <- do.call(make, list(name))
}

no_kernel <- function(...) decline("cur has no kernel for it")

# An implementation for R's functions that need no more than to be run on the vector as it is.
as_r_does <- function(...) leave_to_r()

call_row <- function(.row, ...) {
  if (.row$most < Inf && (...length() > .row$most || anyNA(match(...names(), .row$known)))) {
    check_arguments(.row, ...names(), ...length())
  }
  need_no_plain_method(.row)
  for_complex <- if (.row$class == "cuda_vector") complex_rows[[.row$name]]
  is_complex <- !is.null(for_complex) && has_complex(dots_values())
  if (is_complex) for_complex(...) else .row$implementation(...)
}

check_arguments <- function(row, names, count) {
  unknown <- names[nzchar(names) & is.na(pmatch(names, row$known, duplicates.ok = TRUE))]
  need(length(unknown) == 0L, sprintf("cur does not know the argument `%s`", unknown[[1L]]))
  need(count <= row$most, "it has more arguments than cur knows")
}

# Runs `code`, which must end in return(). If it declines instead, this gives the `reason`, which is
# NULL after leave_to_r(). `.caller` is the frame of the code that called R's function, and
# `.frame` that of a version.
attempt <- function(code, .caller, .frame = NULL, .reason = NULL, .end_attempt = return(.reason)) {
  code
}

# The frame of the innermost attempt().
current_attempt <- function() {
  at <- sys.nframe() - 1L
  while (!exists(".end_attempt", sys.frame(at), inherits = FALSE)) at <- at - 1L
  sys.frame(at)
}

# Ends the implementation, however deep in it, and falls back: R's function gets plain copies of the
# arguments. The `reason` completes "... to run in R, because".
decline <- function(reason, frame = current_attempt()) {
  frame$.reason <- reason
  frame$.end_attempt
}

# Ends it too, but R's function gets the arguments as they are. It reads few of their elements, or
# is built on other rows.
leave_to_r <- function() decline(NULL)

# Whether the call comes from the walker, and so from code that sees no mark.
is_walking <- function() !is.null(current_attempt()$.frame$.user_call)

# Whether, besides, the user put none of its vectors on the device.
is_unasked <- function() isTRUE(current_attempt()$.frame$.least > 0)

# Whether the user's call was of an S4 generic that was made from R's function.
is_from_generic <- function() !is.null(current_attempt()$.frame$.generic)

# The function that an argument such as `FUN` stands for, where the user's call was made.
given_function <- function(f) {
  if (is.function(f)) {
    return(f)
  }
  found <- if (is_string(f)) get0(f, current_attempt()$.caller, mode = "function")
  found %||% decline("`FUN` is neither a function nor the name of one")
}
