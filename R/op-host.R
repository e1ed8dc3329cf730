# R's functions that have no kernel, but that would take the mark for a class of the user's.

# Generics whose default methods would.
add_row(c("as.list", "barplot", "diffinv", "format", "xtfrm"), doors = "method")
add_row("str", doors = "method", comes_first = TRUE)
add_row("str", doors = "method", class = "cuda_frame")

# write.table() makes text of each column that has a class, and so would not format it as numbers.
as_text <- function(x, ...) {
  parents <- sys.parents()
  is_call_of <- function(at, f) at > 0L && identical(sys.function(at), f)
  # It does so through lapply(), in some versions of R with a function in between.
  at <- frame_number(current_attempt()$.caller)
  if (at > 0L && !is_call_of(at, lapply)) at <- parents[[at]]
  is_written <- is_call_of(at, lapply) && is_call_of(parents[[at]], utils::write.table)
  if (is_written && is.null(own_class(x))) fall_back(x, "it is written to a file") else no_kernel()
}

add_row("as.character", as_text, doors = "method")

# These add plain numbers to an origin, and leave a date or a time as it is.
as_time <- function(x, ...) if (is.null(own_class(x))) no_kernel() else leave_to_r()

add_row(c("as.Date", "as.POSIXct", "as.POSIXlt"), as_time, doors = "method")

# These ask is.vector() about their first argument.
refusing_functions <- c("embed", "mahalanobis", "rle", "toeplitz", "writeBin")

add_row(setdiff(refusing_functions, "mahalanobis"))

# Whether `frame` is that of a package's function which names is.vector() or one of those. It sees
# no device version, and counts on as.vector() to give what they take.
asks_is_vector <- function(frame) {
  if (!isNamespace(parent.env(frame))) {
    return(FALSE)
  }
  at <- frame_number(frame)
  if (at > 0L && identical(sys.function(at), as.vector)) at <- sys.parents()[[at]]
  at > 0L && isNamespace(parent.env(sys.frame(at))) &&
    any(c("is.vector", refusing_functions) %in% all.names(body(sys.function(at))))
}

frame_number <- function(frame) match(TRUE, vapply(sys.frames(), identical, NA, frame), 0L)

# It would give a list of small device vectors, which prints their mark.
add_row("asplit")

# These have methods for arrays, and a method goes by the true dimensions: see next_classes().
add_row(c("as.data.frame", "boxplot", "head", "subset", "tail"), as_r_does, doors = "method")

# match() calls this for any object, and the default method makes text of it.
matched_values <- function(x) {
  x <- fall_back(x, "cur has no kernel for it")
  if (is.object(x)) mtfrm(x) else x
}

add_row("mtfrm", matched_values, doors = "method")

print_vector <- function(x, ...) {
  print.default(to_host(x), ...)
  invisible(x)
}

add_row("print", print_vector, doors = "method")

compare_on_host <- function(name) {
  function(...) {
    call_with(name, fall_back(list(...), "cur has no kernel for it"), current_attempt()$.caller)
  }
}

add_row("identical", compare_on_host, by_name = TRUE)
add_row(
  "all.equal", compare_on_host, doors = c("method", "version"), by_name = TRUE, comes_first = TRUE
)

class_without_mark <- function(x) {
  if (is_marked(x)) own_class(x) %||% class(empty_like(x)) else class(x)
}

is_vector_without_mark <- function(x, mode = "any") {
  if (!is_marked(x)) leave_to_r()
  all(names(own_attributes(x)) == "names") && is.vector(vector(typeof(x)), mode)
}

add_row("class", class_without_mark)
add_row("is.vector", is_vector_without_mark)
