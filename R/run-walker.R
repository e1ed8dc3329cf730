# What the walker in src/walk*.c is told of R's functions, and the R code that it calls.

# R's functions through which the user's code runs. Each has the names by which it holds or calls
# that code, or none if it is short enough to be walked itself.
passages <- list(
  lapply = "FUN", sapply = "FUN", vapply = "FUN", mapply = "FUN", apply = "FUN", tapply = "FUN",
  Map = "f", Reduce = "f", Filter = "f", optim = c("fn", "gr"), optimize = "f",
  optimHess = c("fn", "gr"), nlm = "f", nlminb = c("objective", "gradient"), uniroot = "f",
  integrate = "f", eval = "expr", source = "eval", sys.source = "eval",
  do.call = NULL, eval.parent = NULL, local = NULL, replicate = NULL, with = NULL, within = NULL
)

# Roughly the nanoseconds that R takes for an element.
family_costs <- c(
  Operators = 3, Mathematics = 10, Distributions = 40, Choosing = 15, Indexing = 4, Order = 50,
  Matching = 30, Groups = 30, Shapes = 3, Reductions = 2, Margins = 4, Matrices = 50, Making = 3,
  "Complex numbers" = 5, matrixStats = 5
)

# Classes that mean nothing to the rows of a family, and that the results of cur's rows may have.
family_classes <- list(
  Operators = c("dist", "ts", "complex"), Mathematics = c("dist", "ts"),
  Reductions = c("dist", "ts")
)

set_up_walker <- function() {
  if (isTRUE(run_state$is_set_up)) {
    return()
  }
  rows <- Filter(is_walked, as.list(row_tables$cuda_vector))
  listen_for_packages(TRUE)
  is_loaded <- function(row) {
    is.null(row$package) || isNamespaceLoaded(row$package) && !is.null(function_of(row))
  }
  rows <- lapply(c(list(branches_row), Filter(is_loaded, rows)), walker_row)
  .Call(
    C_walk_setup, list(C_run_stub$address, C_give_value$address),
    rows,
    list(lapply(names(passages), r_function), lapply(passages, lapply, as.name))
  )
  run_state$is_set_up <- TRUE
}

is_walked <- function(row) {
  is_r_itself <- identical(row$implementation, as_r_does) ||
    runs_r(row) && is.null(row$walk$implementation)
  !is.null(row$family) && !is_r_itself
}

# The rows for another package's functions are added when that is loaded.
listen_for_packages <- function(on) {
  packages <- unlist(eapply(row_tables$cuda_vector, `[[`, "package"))
  for (package in setdiff(packages, c("base", "stats"))) {
    event <- packageEvent(package, "onLoad")
    others <- Filter(Negate(is_part_of_cur), getHook(event))
    setHook(event, c(others, if (on) add_new_rows), "replace")
  }
}

add_new_rows <- function(...) {
  run_state$is_set_up <- FALSE
  set_up_walker()
}

function_of <- function(row) {
  if (is.null(row$package)) {
    r_function(row$name)
  } else {
    asNamespace(row$package)[[row$walk$internal %||% row$name]]
  }
}

# The fields and traits are those of src/walk.h.
walker_row <- function(row) {
  f <- function_of(row)
  code <- if (typeof(f) == "closure") body(f)
  is_generic <- "UseMethod" %in% all.names(code)
  traits <- c(
    is_lazy = row$is_lazy && !is.null(row$family),
    is_in_order = isTRUE(row$walk$is_in_order) ||
      !is_generic && identical(if (!is.null(code)) names(formals(f))[1L], "...") ||
      is.call(code) && as.character(code[[1L]])[[1L]] %in% c(".Internal", ".Call"),
    takes_labels = isTRUE(row$walk$takes_labels),
    picks = row$name %in% c("[", "[<-", "[[<-"),
    draws = identical(row$family, "Random numbers"),
    is_generic = is_generic,
    moves_first = row$walk$moves %||% (!is.null(row$walk$size) && !identical(row$doors, "walker")),
    expands = isTRUE(row$walk$expands)
  )
  list(
    f, row, row$name, as.integer(sum(traits * 2^(seq_along(traits) - 1L))),
    row$walk$cost %||% family_costs[[row$family]], row$walk$size,
    if (!is.null(row$family)) native_rows[[row$name]], if (!is.null(row$family)) classes_of(row)
  )
}

classes_of <- function(row) {
  takes_complex <- !is.null(complex_rows[[row$name]])
  c(row$walk$classes, family_classes[[row$family]], if (takes_complex) "complex")
}

branches_row <- list(
  name = "ifelse", implementation = function(test) taken_branches(test), most = Inf,
  class = "cuda_vector", is_lazy = FALSE, doors = "walker", walk = list(cost = 1)
)

taken_on_host <- function(test) c(any(test != 0, na.rm = TRUE), any(test == 0, na.rm = TRUE))

# Byte code that gives an environment, in which `loop` is a promise of the loop in `env`. In a
# promise, return() leaves the function, and forcing one adds no frame.
compiled_loop <- function(loop, env) {
  compiler::compile(as.call(list(promising, loop)), env, list(suppressAll = TRUE))
}

promising <- function(loop) environment()

compiled_function <- function(f, env) compiler::cmpfun(f, list(suppressAll = TRUE))

items_left <- function() .Call(C_items_left)

# What a `for` loop over `items` has left when so many are `done`. A range stays one.
items_after <- function(items, done, is_range) {
  n <- length(unclass(items))
  if (is_range) {
    as.vector(items[[done + 1]]:items[[n]], typeof(items))
  } else if (done == 0) {
    items
  } else {
    .subset(if (is.factor(items)) as.character(items) else items, (done + 1):n)
  }
}

may_rebind_in <- function(namespace) {
  name <- getNamespaceName(namespace)
  name %in% c("base", "stats") || length(getNamespaceInfo(namespace, "dynlibs")) == 0L
}
