# Resolves each use of a variable to the assignments that can reach it.
#
# As in static single assignment, every assignment is a numbered definition, and where paths with
# different definitions meet, a merge of them is another. `scope$current` has each variable's
# definition at this point. Changes to it are logged, so that a branch costs only what it changes.

# In place of a definition's number: no path has assigned to the name, so R looks outside the
# function; only some paths have; or they give it values of different forms. The numbers below these
# are aliases: see translate-resolve-bindings.R.
never_assigned <- 0L
maybe_unset <- -1L
mixed_forms <- -2L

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
# Any other definition may have a function that gives its `known` value.
new_definition <- function(scope, name, form, is_logical, ...) {
  definition <- list(name = name, form = form, is_logical = is_logical, ...)
  scope$definitions$push(list(list2env(definition, parent = emptyenv())))
}

new_merge <- function(scope, name, paths, widened_by = NULL) {
  first <- scope$definitions$at(paths[[1L]])
  new_definition(scope, name, first$form, first$is_logical, paths = paths, widened_by = widened_by)
}

have_one_form <- function(scope, definitions) {
  length(unique(lapply(definitions, function(number) scope$definitions$at(number)$form))) == 1L
}

define_variable <- function(scope, name, form = NULL, is_logical = FALSE, known = NULL) {
  definition <- new_definition(scope, name, form, is_logical, known = known)
  set_definitions(scope, name, definition)
  definition
}

assignment_tree <- function(scope, name, operand, expr) {
  form <- form_of(operand, expr)
  known <- remembered(function() known_items(operand))
  definition <- define_variable(scope, name, form, is_logical_tree(operand), known)
  # An array is built in its variable's place, unless that may be read meanwhile. With no `expr`, it
  # is changed there.
  in_place <- !is.null(form) && (is.null(expr) || !may_read(scope, expr, sub("\t.*", "", name)))
  new_tree("assign", name = name, operand = operand, definition = definition, in_place = in_place)
}

resolve_name <- function(scope, symbol) {
  name <- as.character(symbol)
  number <- current_definitions(scope, name)
  if (number == never_assigned) {
    return(resolve_outside_name(scope, symbol))
  }
  if (number < mixed_forms) {
    return(read_alias(scope, symbol, alias_of(scope, name)))
  }
  if (number < 0L) refuse_unset(scope, name, number)
  scope$reads$push(number)
  definition <- scope$definitions$at(number)
  read <- new_tree(
    "read",
    name = name, definition = number, known = definition$known, is_logical = definition$is_logical
  )
  tree_of_form(read, definition$form, definition$is_logical)
}

refuse_unset <- function(scope, name, reason) {
  if (identical(scope$parameters[[name]], "missing")) {
    cur_abort("argument", sprintf("Argument `%s` is missing, with no default.", name))
  }
  symbol <- as.symbol(sub("\t.*", "", name))
  if (reason == mixed_forms) {
    refuse(
      symbol, "its length, or the text, table or function that it holds, depends on the path ",
      "taken. Give a vector its full length at the start, as with numeric(n), and drop() the ",
      "dimensions of a product"
    )
  }
  refuse(symbol, "it may have no value here. Assign to it before the `if` or the loop")
}

# A loop inside another can leave its variable unset for the outer loop's next pass. That shows only
# once the outer loop has been resolved, by when the variable may have been read. So does a pass
# that changes a variable's form.
check_reads_are_set <- function(scope) {
  definitions <- scope$definitions$above()
  paths <- lapply(definitions, `[[`, "paths")
  for (reason in intersect(c(maybe_unset, mixed_forms), unlist(paths))) {
    starts <- which(vapply(paths, function(numbers) any(numbers == reason), NA))
    merges <- reverse_graph(lapply(paths, function(numbers) numbers[numbers > 0L]))
    reads <- scope$reads$above()
    unset <- reads[reachable_from(starts, merges)[reads]]
    if (length(unset) > 0L) refuse_unset(scope, definitions[[unset[[1L]]]]$name, reason)
  }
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
  if (length(paths) == 1L && (length(widened_by) == 0L || paths < 0L)) {
    paths
  } else if (all(paths > 0L) && have_one_form(scope, paths)) {
    new_merge(scope, name, paths, widened_by)
  } else if (any(paths %in% c(never_assigned, maybe_unset))) {
    maybe_unset
  } else {
    mixed_forms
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
