# The data structures that keep the translator's time linear in the size of a function.

new_table <- function() new.env(parent = emptyenv())

# A vector that grows in constant time an item. R would copy one kept in a field at every change.
new_stack <- function(items = list()) {
  size <- 0L
  list(
    size = function() size,
    # Appends the elements of `more`, and returns the new size.
    push = function(more) {
      count <- length(more)
      items[size + seq_len(count)] <<- more
      size <<- size + count
    },
    at = function(position) {
      force(position)
      items[[position]]
    },
    above = function(position = 0L) items[position + seq_len(size - position)],
    cut = function(position) size <<- position
  )
}

# A graph is a list that gives, for each vertex, the numbers of those that it has an edge to.

# Whether each vertex is among `starts`, or can be reached from them.
reachable_from <- function(starts, graph) {
  seen <- logical(length(graph))
  while (length(starts) > 0L) {
    seen[starts] <- TRUE
    following <- unlist(graph[starts])
    starts <- unique(following[!seen[following]])
  }
  seen
}

reverse_graph <- function(graph) {
  vertices <- seq_along(graph)
  unname(split(rep(vertices, lengths(graph)), factor(unlist(graph), vertices)))
}
