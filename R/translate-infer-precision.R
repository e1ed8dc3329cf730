# Which reals a float kernel computes in double, so that rounding never changes a loop's steps.
#
# Each node has a need, which it passes on to the nodes that it is computed from:
#   none    it is a float
#   test    it helps to decide whether a loop goes on. It is a double unless it is computed from a
#           float: a counter is exact, while an iteration on the data keeps the speed of float.
#   bound   it helps to give the range of a `for` loop, and is a double whatever it comes from

precision_needs <- c(none = 0L, test = 1L, bound = 2L)
test_need <- precision_needs[["test"]]
testing_rules <- c("comparison", "test", "real_test")

# The need of each node of a lowered function, when its results have `result_need`.
node_needs <- function(unit, lowered, result_need) {
  if (unit$precision == "double" || !unit$loops) {
    return(integer(length(lowered$nodes)))
  }
  key <- names(precision_needs)[[result_need + 1L]]
  if (is.null(lowered$needs[[key]])) {
    lowered$needs[[key]] <- spread_needs(unit, lowered, result_need)
  }
  lowered$needs[[key]]
}

spread_needs <- function(unit, lowered, result_need) {
  needs <- integer(length(lowered$nodes))
  needs[lowered$results] <- result_need
  needs[lowered$loop_tests] <- test_need
  needs[lowered$ranges] <- precision_needs[["bound"]]
  queue <- rev(seq_along(needs))
  is_queued <- rep(TRUE, length(needs))
  done <- 0L
  while (done < length(queue)) {
    done <- done + 1L
    id <- queue[[done]]
    is_queued[[id]] <- FALSE
    node <- lowered$nodes[[id]]
    need <- needs[[id]]
    # A comparison has one answer, whether it leads to a branch or to an index.
    if (any(node$row$rule %in% testing_rules)) need <- needs[[id]] <- min(need, test_need)
    of_inputs <- if (is.null(node$callee)) {
      rep(if (isTRUE(node$row$draws)) 0L else need, length(node$inputs))
    } else {
      node_needs(unit, node$callee, need)[node$callee$parameters]
    }
    of_guards <- rep(min(need, test_need), length(node$guards))
    sources <- c(node$inputs, node$holder, node$guards)
    wanted <- c(of_inputs, rep(need, length(node$holder)), of_guards)
    for (i in which(wanted > needs[sources])) {
      source <- sources[[i]]
      needs[[source]] <- max(needs[[source]], wanted[[i]])
      if (!is_queued[[source]]) queue[[length(queue) + 1L]] <- source
      is_queued[[source]] <- TRUE
    }
  }
  needs
}

# The type of real that a node with this need, and inputs of these types, computes in.
real_type <- function(need, inputs) {
  in_double <- need == precision_needs[["bound"]] ||
    (need == test_need && !"real" %in% inputs)
  if (in_double) "real64" else "real"
}

with_real_type <- function(types, real) replace(types, is_real(types), real)
