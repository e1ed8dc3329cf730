# Resolves each use of a variable to the assignments that can reach it.
#
# As in static single assignment, every assignment is a numbered definition, and where paths with
# different definitions meet, a merge of them is another. `scope$current` has each variable's
# definition at this point. Changes to it are logged, so that a branch costs only what it changes.

# In place of a definition's number: no path has assigned to the name, so R looks outside the
# function; or only some paths have.
never_assigned <- 0L
maybe_unset <- -1L

current_definitions <- function(scope, names) {
  as.integer(unlist(mget(names, scope$current, ifnotfound = never_assigned), use.names = FALSE))
}

is_variable <- function(scope, name) current_definitions(scope, name) != never_assigned

set_definitions <- function(scope, names, definitions) {
  force(definitions)
  scope$changed_names$push(names)
  scope$changed_from$push(current_definitions(scope, names))
  for (i in seq_along(names)) scope$current[[names[[i]]]] <- definitions[[i]]
}

# A merge has the value of one of its `paths`, and a type that also holds those in `widened_by`.
new_definition <- function(scope, name, paths = NULL, widened_by = NULL) {
  definition <- list(name = name, paths = paths, widened_by = widened_by)
  scope$definitions$push(list(list2env(definition, parent = emptyenv())))
}

define_variable <- function(scope, name) {
  definition <- new_definition(scope, name)
  set_definitions(scope, name, definition)
  definition
}

assignment_tree <- function(scope, name, operand) {
  force(operand)
  new_tree("assign", name = name, operand = operand, definition = define_variable(scope, name))
}

resolve_name <- function(scope, symbol) {
  name <- as.character(symbol)
  definition <- current_definitions(scope, name)
  if (definition == never_assigned) {
    return(resolve_capture(scope, symbol))
  }
  if (definition == maybe_unset) refuse_unset(scope, name)
  scope$reads$push(definition)
  new_tree("read", name = name, definition = definition)
}

refuse_unset <- function(scope, name) {
  if (identical(scope$parameters[[name]], "missing")) {
    cur_abort("argument", sprintf("Argument `%s` is missing, with no default.", name))
  }
  refuse(as.symbol(name), "it may have no value here. Assign to it before the `if` or the loop")
}

# A loop inside another can leave its variable unset for the outer loop's next pass. That shows only
# once the outer loop has been resolved, by when the variable may have been read.
check_reads_are_set <- function(scope) {
  definitions <- scope$definitions$above()
  paths <- lapply(definitions, `[[`, "paths")
  starts <- which(vapply(paths, function(numbers) any(numbers == maybe_unset), NA))
  if (length(starts) == 0L) {
    return(invisible())
  }
  merges <- reverse_graph(lapply(paths, function(numbers) numbers[numbers > 0L]))
  reads <- scope$reads$above()
  unset <- reads[reachable_from(starts, merges)[reads]]
  if (length(unset) > 0L) refuse_unset(scope, definitions[[unset[[1L]]]]$name)
}

# The `names` that have changed since the log had this size, and their definitions `before` that.
changes_since <- function(scope, position) {
  names <- scope$changed_names$above(position)
  first <- !duplicated(names)
  list(names = names[first], before = scope$changed_from$above(position)[first])
}

# A point where paths will meet, made where they part.
new_junction <- function(scope) {
  position <- scope$changed_names$size()
  list2env(parent = emptyenv(), list(
    start = position, latest = position, reached = FALSE,
    names = new_stack(character()), definitions = new_stack(integer())
  ))
}

# Goes back to where the paths parted.
rewind_to <- function(scope, junction) {
  changes <- changes_since(scope, junction$start)
  set_definitions(scope, changes$names, changes$before)
  scope$reachable <- TRUE
}

# Ends a path at the junction. Only what differs from the path before it is recorded.
arrive_at <- function(scope, junction) {
  if (!scope$reachable) {
    return(invisible())
  }
  changes <- changes_since(scope, junction$latest)
  junction$names$push(rep(changes$names, 1L + junction$reached))
  if (junction$reached) junction$definitions$push(changes$before)
  junction$definitions$push(current_definitions(scope, changes$names))
  junction$latest <- scope$changed_names$size()
  junction$reached <- TRUE
}

# For each of `names`, the different definitions that have arrived.
arrivals <- function(junction, names = unique(junction$names$above())) {
  lapply(split(junction$definitions$above(), factor(junction$names$above(), names)), unique)
}

merge_definitions <- function(scope, name, paths, widened_by = NULL) {
  widened_by <- setdiff(widened_by[widened_by > 0L], paths)
  if (length(paths) == 1L && length(widened_by) == 0L) {
    paths
  } else if (all(paths > 0L)) {
    new_definition(scope, name, paths, widened_by)
  } else {
    maybe_unset
  }
}

# Carries on from the junction, if any path has reached it.
continue_from <- function(scope, junction, paths = arrivals(junction), widened_by = NULL) {
  rewind_to(scope, junction)
  scope$reachable <- junction$reached
  if (junction$reached) {
    names <- names(paths)
    set_definitions(scope, names, vapply(seq_along(paths), function(i) {
      merge_definitions(scope, names[[i]], paths[[i]], widened_by[[i]])
    }, 0L))
  }
}
