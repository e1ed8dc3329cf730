# Drawing several numbers from a generator, and sample().

# The first of a generator's operands is how many to draw.
resolve_draws <- function(scope, expr, row, operands, arguments) {
  count <- single_tree(operands[[1L]], arguments[[1L]])
  if (is.symbol(arguments[[1L]])) count <- with_value_key(scope, arguments[[1L]], count)
  scope$unit$draws <- scope$unit$draws + 1L
  parameters <- operands[-1L]
  is_one <- isTRUE(count[["number"]] == 1)
  if (is_one && !any(vapply(parameters, is_array_tree, NA))) {
    return(builtin_tree(row, parameters))
  }
  tree <- mapped_tree(
    c(list(counting_array(count, expr)), parameters),
    applying_row(row, parameters, seq_along(parameters) + 1L), expr,
    by_first = TRUE, draws = TRUE
  )
  if (is_one) single_tree(tree, expr) else tree
}

# Draws that cannot be stored are made again wherever they are read. Each position has a stream of
# its own, under a key that is drawn once, so it gives the same value every time.
replayed_array <- function(tree) {
  reworked_array(tree, draws = FALSE, items = function(fn) {
    items <- lower_items(tree, fn)
    fn$draws <- TRUE
    key <- add_state(fn, "replay_key(e.generator)", integer(), "integer", header = "sample")
    list(size = items$size, item = function(i) {
      outer <- add_state(fn, "replay(e.generator, {1}, {2})", c(key, i), "integer")
      fn$replays <- fn$replays + 1L
      item <- pin_node(fn, items$item(i))
      fn$replays <- fn$replays - 1L
      add_step(fn, "e.generator = {1}", outer)
      item
    })
  })
}

# sample() and sample.int().
resolve_sample <- function(scope, expr, name) {
  signature <- if (name == "sample") base::sample else function(n, size, replace, prob) NULL
  parts <- match_arguments(expr, signature)
  source <- parts[[names(formals(signature))[[1L]]]]
  if (is.null(source)) refuse(expr, "an argument is missing")
  x <- resolve_lazy_operands(list(source), scope, resolve_numbers)[[1L]]
  if (name == "sample.int" || identical(x[["size"]], 1L)) x <- single_tree(x, source)
  if (name == "sample" && is.null(parts$size)) check_not_meant_whole(x, expr)
  from <- hold_tree(
    if (is_array_tree(x)) reusable_array(x, expr) else population_size(x, expr), expr
  )
  size <- if (is_array_tree(x)) length_tree(from$held, expr) else from$held
  positions <- drawn_positions(scope, expr, parts, size, can_be_empty = is_array_tree(x))
  if (!is_array_tree(x)) {
    return(after_statements(from$hold, as_indices(positions, expr), expr))
  }
  holds <- c(
    from$hold, if (is.null(c(x[["size"]], x[["table"]]))) list(lone_item_check(from$held, expr))
  )
  after_statements(holds, gathered_tree(from$held, positions, expr), expr)
}

# Of a number that differs between elements, sample(x) was surely written to shuffle them all.
check_not_meant_whole <- function(tree, expr) {
  if (!is_array_tree(tree) && is.null(known_value(tree))) {
    refuse_one_at_a_time(expr, "this would draw from 1 to that number, as sample.int() does")
  }
}

# `parts` are the call's arguments, and `size` is that of the population.
drawn_positions <- function(scope, expr, parts, size, can_be_empty) {
  count <- if (is.null(parts$size)) size else resolve_count(parts$size, scope)
  weights <- resolve_weights(scope, parts$prob)
  is_one <- isTRUE(count[["number"]] == 1)
  positions <- if (is_one || resolve_flag(scope, parts$replace)) {
    repeated_draws(size, count, weights, expr, is.null(parts$size) || !can_be_empty)
  } else {
    distinct_draws(size, count, weights, expr)
  }
  scope$unit$draws <- scope$unit$draws + 1L
  if (is_one) single_tree(positions, expr) else positions
}

population_size <- function(tree, expr) {
  number <- tree[["number"]]
  if (is.numeric(number) && isTRUE(number >= 1 & number < 2^31 & number == trunc(number))) {
    return(constant_tree(as.integer(number)))
  }
  stops <- cannot_run(expr, "the number to draw from is not a whole number from 1 to 2^31 - 1")
  size <- computing_position("population({site}, {1})", 1L, stops, header = "sample")
  mapped_tree(list(tree), size, expr, known = function() known_value(tree))
}

# R takes a vector that happens to have one item, `n`, for `1:n`.
lone_item_check <- function(tree, expr) {
  effect_tree(function(fn) {
    items <- lower_items(tree, fn)
    first <- item_or_na(fn, items, constant_node(fn, 0L))
    stops <- cannot_run(expr, "the vector has one item, n, and R would draw from 1:n")
    add_check(fn, "{1}.value == 1 && bound({2}) > 1", c(items$size, first), stops)
  })
}

resolve_weights <- function(scope, expr) {
  tree <- resolve_lazy_operands(list(expr), scope, resolve_value)[[1L]]
  if (tree$kind != "settled" || !is.null(tree$value)) {
    as_array_tree(scope, check_numbers(tree, expr), expr)
  }
}

weights_stop <- function(expr) {
  cannot_run(
    expr, "`prob` must have a finite weight for each item, none negative, and enough above zero"
  )
}

# `is_sure` says that there is something to draw from, if there is anything to draw.
repeated_draws <- function(size, count, weights, expr, is_sure) {
  is_table <- !is.null(weights[["table"]])
  # One draw walks the weights once, and has no use for marks.
  marks <- if (isTRUE(count[["number"]] == 1)) 1L else 64L
  if (!is.null(weights) && !is_table) marks <- min(marks, max(1L, local_length(weights, expr)))
  prepare <- function(fn) {
    population <- pin_node(fn, lower(size, fn))
    if (is.null(weights)) {
      state <- add_state(fn, "even_draws({1})", population, "integer", header = "sample")
      inputs <- state
      format <- "{1}.next(e.generator)"
    } else {
      held <- if (is_table) weights$table$node(fn) else lasting_node(fn, weights)
      start <- sprintf("weighted_draws<%d>({site}, {1}, {2})", marks)
      state <- add_state(
        fn, start, c(held, population), "integer", header = "sample", stops = weights_stop(expr)
      )
      inputs <- c(state, held)
      format <- "{1}.draw(e.generator, {2})"
    }
    function(read) {
      fn$draws_by_four <- is.null(weights)
      # Bits that another position left over would make this one depend on the order of reading.
      if (is.null(weights) && fn$replays > 0L) add_step(fn, "{1}.discard()", state)
      draw_in_order(fn, integer_node(fn, format, inputs))
    }
  }
  counter <- counting_array(count, expr)
  draws <- mapped_tree(list(counter), prepare, expr, draws = TRUE)
  if (is_sure || isTRUE(size[["number"]] > 0L)) {
    return(draws)
  }
  reworked_array(draws, items = function(fn) {
    items <- lower_items(draws, fn)
    stops <- cannot_run(expr, "there is nothing to draw from")
    add_check(fn, "{1}.value == 0 && {2}.value > 0", c(lower(size, fn), items$size), stops)
    items
  })
}

distinct_draws <- function(size, count, weights, expr) {
  length <- local_length(counting_array(count, expr), expr)
  stops <- cannot_run(expr, "it cannot take a sample larger than the population without `replace`")
  if (!is.null(weights)) {
    local_length(weights, expr)
    weights <- stored_array(weights, expr)
    stops <- weights_stop(expr)
  }
  filled_array(length, function(fn, make) {
    inputs <- c(pin_node(fn, lower(size, fn)), if (!is.null(weights)) lower(weights, fn))
    target <- make(constant_node(fn, 0L))
    format <- sprintf(
      "draw_distinct({site}, e.generator, {1}, {2}%s)", if (is.null(weights)) "" else ", {3}"
    )
    fn$draws <- TRUE
    add_step(fn, format, c(target, inputs), header = "sample", stops = stops)
    target
  })
}
