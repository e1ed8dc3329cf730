# The third pass: gives every node of a lowered function its type.
#
# One sweep in the order that the code runs types everything but what comes round a loop. After it,
# a node is looked at again only when one of its inputs has changed. A merge can only widen, and
# there are few types, so that happens to each node a few times however deeply loops are nested.

# An instance of a lowered function: the `types` of its nodes, for these types of argument and
# this need for precision in its results.
infer_function <- function(unit, lowered, argument_types, result_need = 0L) {
  key <- paste(c(unit$as_r_would, result_need, match(argument_types, scalar_types)), collapse = " ")
  if (is.null(lowered$instances[[key]])) {
    # The first pass has counted one instance towards the limit.
    if (lowered$resolved$inferred && !unit$as_r_would) add_to_size(unit, lowered$resolved$size)
    lowered$resolved$inferred <- TRUE
    needs <- node_needs(unit, lowered, result_need)
    types <- infer_nodes(unit, lowered, argument_types, needs)
    instance <- list(lowered = lowered, types = types, needs = needs)
    lowered$instances[[key]] <- list2env(instance, parent = emptyenv())
  }
  lowered$instances[[key]]
}

infer_nodes <- function(unit, lowered, argument_types, needs) {
  nodes <- lowered$nodes
  users <- reverse_graph(lapply(nodes, `[[`, "inputs"))
  types <- rep(NA_character_, length(nodes))
  types[lowered$parameters] <- argument_types
  queue <- setdiff(seq_along(nodes), lowered$parameters)
  is_queued <- is.na(types)
  done <- 0L
  while (done < length(queue)) {
    done <- done + 1L
    id <- queue[[done]]
    is_queued[[id]] <- FALSE
    type <- node_type(unit, nodes[[id]], types[nodes[[id]]$inputs], types[[id]], needs[[id]])
    if (identical(type, types[[id]])) next
    types[[id]] <- type
    stale <- unique(users[[id]][!is_queued[users[[id]]]])
    is_queued[stale] <- TRUE
    queue[length(queue) + seq_along(stale)] <- stale
  }
  types
}

# `inputs` are the types of the node's inputs, and `before` is the type that it has had so far.
node_type <- function(unit, node, inputs, before, need) {
  if (node$kind == "builtin") {
    return(builtin_type(unit, node, inputs, need))
  }
  if (has_fixed_type(node)) {
    return(node$type)
  }
  if (!is.null(node$callee)) {
    callee <- infer_function(unit, node$callee, inputs, need)
    return(result_types(callee)[[node$position]])
  }
  # A path that comes round a loop has no type during the first sweep.
  if (!is.null(node$paths)) inputs <- setdiff(c(inputs, before), NA)
  type <- switch(node$kind,
    constant = type_of_scalar(node$number),
    capture = node$capture$type,
    flag = ,
    guard = ,
    condition = "logical",
    counter = "integer",
    operation = operation_type(node, inputs),
    sequence = sequence_type(node$method, inputs),
    widest_type(inputs)
  )
  if (is_real(type)) real_type(need, inputs) else type
}

# A table keeps the type that it is declared with, whatever is needed of its items.
has_fixed_type <- function(node) isTRUE(node[["is_object"]]) && is.character(node$type)

builtin_type <- function(unit, node, inputs, need) {
  is_count <- unit$as_r_would && node$row$rule == "count"
  if (is_count) "integer" else builtin_typing(node, inputs, need)$result
}

result_types <- function(instance) instance$types[instance$lowered$results]

# Which results are doubles only because a drawn count may be too large for an integer.
counting_results <- function(unit, instance, argument_types) {
  if (!instance$lowered$draws) {
    return(integer())
  }
  unit$as_r_would <- TRUE
  on.exit(unit$as_r_would <- FALSE)
  in_r <- result_types(infer_function(unit, instance$lowered, argument_types))
  which(in_r == "integer" & is_real(result_types(instance)))
}
