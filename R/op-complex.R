# Complex numbers. Their rows compute with the two parts, as real device vectors.
# nolint start: object_name_linter.

need_complex_operands <- function(values) {
  is_plain <- function(z) (holds_complex(z) || holds_numbers(z)) && is.null(own_class(z))
  is_fit <- vapply(values, function(z) is_plain(z) && !is_buffer(z) && length(z) > 0L, NA)
  need(all(is_fit), "an argument is empty, has a class, or is not numbers")
  need(length(vectors_in(values)) > 0L, "no argument is on the device")
}

# R's functions differ on the imaginary part that they give it.
need_no_real_na <- function(values) {
  has_na <- vapply(values, function(x) !is.complex(x) && anyNA(x), NA)
  need(!any(has_na), "it makes a complex number of NA")
}

# The parts of each of the `values`, on the device that they are on.
parts_of_each <- function(values) {
  need_complex_operands(values)
  on_device_of(vectors_in(values), lapply(values, parts_of))
}

# The parts of `z`, each with its attributes.
shaped_parts <- function(z, parts = parts_of_each(list(z))[[1L]]) {
  lapply(parts, with_attributes, own_attributes(z))
}

# The reverse. Parts that are on the host stay there.
joined_parts <- function(parts, kept = own_attributes(parts[[1L]])) {
  if (any_cuda(parts)) {
    with_attributes(from_parts(parts), kept)
  } else {
    `attributes<-`(complex(real = parts[[1L]], imaginary = parts[[2L]]), kept)
  }
}

# C has rules for infinite parts that the plain formulas lack, and R warns of some.
finite_parts <- function(parts) {
  is_finite <- all(fused(is.finite(parts[[1L]]) & is.finite(parts[[2L]])))
  need(is_finite, "its complex values are not all finite")
  parts
}

complex_operator <- function(name, operands) {
  parts <- parts_of_each(operands)
  # R has the same rules for the lengths and attributes of real operands.
  real <- Map(function(z, parts) shaped_parts(z, parts)[[1L]], operands, parts)
  is_comparison <- name %in% c("==", "!=")
  kept <- own_attributes(note_elementwise(if (is_comparison) name else "+", real, "operator"))
  need(is_comparison || name %in% c("+", "-", "*", "/", "^"), "it is not for complex numbers")
  a <- parts[[1L]]
  b <- parts[[length(parts)]]
  if (is_comparison) {
    gaps <- fused(is.na(a[[1L]]) | is.na(a[[2L]]) | is.na(b[[1L]]) | is.na(b[[2L]]))
    is_equal <- fused(a[[1L]] == b[[1L]] & a[[2L]] == b[[2L]])
    return(with_attributes(fused(ifelse(gaps, NA, is_equal == (name == "=="))), kept))
  }
  each_part <- function(...) apply_to_elements(name, ...)
  joined_parts(kept = kept, switch(name,
    "*" = finite_parts(complex_product(a, b)),
    "/" = finite_parts(complex_quotient(a, b)),
    "^" = finite_parts(raised_parts(a, b, operands[[2L]])),
    do.call(Map, c(each_part, parts))
  ))
}

# As in R, a whole power is a product.
raised_parts <- function(base, power, given) {
  is_whole <- function(x) is.numeric(x) && is_count(x, 1)
  if (length(given) == 1L && is_whole(to_host(given))) {
    return(complex_power(base, to_host(given)))
  }
  is_product <- fused(power[[2L]] == 0 & power[[1L]] == floor(power[[1L]]))
  need(!any(is_product), "R has rules of its own for these whole powers")
  complex_exp(complex_product(power, complex_log(base)))
}

# For a function of one argument that keeps its attributes. `f` gives parts, or a real vector.
of_parts <- function(f) {
  function(z) {
    result <- f(parts_of_each(list(z))[[1L]])
    if (is.list(result)) {
      joined_parts(result, own_attributes(z))
    } else {
      with_attributes(result, own_attributes(z))
    }
  }
}

complex_functions <- list(
  Re = function(z) z[[1L]], Im = function(z) z[[2L]], Mod = function(z) complex_modulus(z),
  Arg = function(z) complex_argument(z), Conj = function(z) list(z[[1L]], fused(-z[[2L]]))
)

of_real_vector <- function(name) {
  function(z) {
    need_plain_vector(z)
    need(name %in% c("Re", "Mod", "Conj"), "its argument is not complex")
    with_attributes(as_type(if (name == "Mod") abs(z) else z, "double"), own_attributes(z))
  }
}

add_row(
  names(complex_functions), of_real_vector, "Complex numbers", "method",
  by_name = TRUE, group = "Complex"
)
add_complex_row(names(complex_functions), function(name) of_parts(complex_functions[[name]]))

add_complex_row(c("abs", "exp", "log", "sqrt"), function(name) {
  of_finite <- function(f) of_parts(function(z) finite_parts(f(finite_parts(z))))
  f <- switch(name,
    abs = of_parts(function(z) complex_modulus(z)), exp = of_finite(function(z) complex_exp(z)),
    log = of_finite(function(z) complex_log(z)), sqrt = of_finite(function(z) complex_sqrt(z))
  )
  function(...) {
    need(...length() == 1L && all(...names() %in% c("", "x")), "it has a second argument")
    f(..1)
  }
})

add_complex_row(c("is.na", "is.nan", "is.finite", "is.infinite"), function(name) {
  function(x) {
    tests <- lapply(shaped_parts(x), name)
    if (name == "is.finite") tests[[1L]] & tests[[2L]] else tests[[1L]] | tests[[2L]]
  }
})

add_complex_row("anyNA", function(name) function(x, ...) any(vapply(shaped_parts(x), anyNA, NA)))

# These only move or add the elements of their first argument, and so treat its parts alike.
by_parts <- function(name, check = identity) {
  function(...) {
    others <- dots_values()[-1L]
    need(is.complex(..1) && !has_complex(others), "another argument is complex")
    names(others) <- ...names()[-1L]
    of_part <- function(part) call_with(name, c(list(part), others), device_row_of(name))
    joined_parts(lapply(check(shaped_parts(..1)), of_part))
  }
}

# An environment in which `name` calls its row.
device_row_of <- function(name) {
  row <- row_tables$cuda_vector[[name]]
  list2env(`names<-`(list(function(...) call_row(row, ...)), name), parent = baseenv())
}

add_complex_row(c("[", "t", "aperm", "rep", "rep_len", "matrix", "array", "diff"), by_parts)
add_complex_row(
  c("sum", "mean", "cumsum", "rowSums", "colSums", "rowMeans", "colMeans"), function(name) {
    add <- by_parts(name, finite_parts)
    function(...) {
      need(...length() == 1L || !name %in% c("sum", "mean"), "it has a second argument")
      add(...)
    }
  }
)

add_complex_row("as.vector", function(name) {
  function(x, mode = "any") {
    need_complex_operands(list(x))
    need(is_choice(mode, c("any", "complex")), "it is complex")
    need(is_walking() || !asks_is_vector(current_attempt()$.caller), "its caller would refuse it")
    from_pairs(pairs_of(x))
  }
})

add_complex_row("c", function(name) {
  function(...) {
    values <- list(...)
    need(is.null(names(values)), "its arguments have names")
    need_no_real_na(values)
    parts <- Map(shaped_parts, values, parts_of_each(values))
    joined_parts(lapply(1:2, function(k) do.call(device_c, lapply(parts, `[[`, k))))
  }
})

# To the assignment, the two parts are one more axis.
add_complex_row("[<-", function(name) {
  function(x, ..., value) {
    indices <- dots_values()
    need(!missing(value) && !has_complex(indices), "an index is complex")
    need(is_cuda(x), "the vector is not on the device")
    need_complex_operands(list(x, value))
    need_no_real_na(list(x, value))
    indices <- if (length(indices) == 0L) list(everything) else names_as_positions(x, indices)
    is_flat <- length(indices) == 1L
    need(!is_flat || is.logical(indices[[1L]]) || !is.array(indices[[1L]]), "its index is a matrix")
    need(is_flat || is.array(x), "it has the wrong number of indices")
    pairs <- on_device_of(list(x), lapply(list(x, value), any_pairs_of))
    target <- with_attributes(pairs[[1L]], list(dim = c(2L, if (is_flat) length(x) else dim(x))))
    changed <- assign_vector(target, c(list(everything), indices), pairs[[2L]])
    with_attributes(from_pairs(as_elements(changed)), own_attributes(x))
  }
})

device_as_complex <- function(x) {
  need_plain_vector(x)
  from_parts(parts_of_each(list(x))[[1L]])
}

add_row("as.complex", device_as_complex, "Complex numbers", "method", walk = list(cost = 0))

device_complex <- function(length.out = 0L, real = 0, imaginary = 0, modulus = 1, argument = 0) {
  is_polar <- !missing(modulus) || !missing(argument)
  values <- if (is_polar) list(modulus, argument) else list(real, imaginary)
  need_numbers(values)
  need(missing(length.out), "it is given `length.out`")
  parts <- lapply(values, function(x) in_double(on_device_of(values, as_elements(x))))
  if (is_polar) parts <- finite_parts(from_polar(parts[[1L]], parts[[2L]]))
  from_parts(parts)
}

add_row("complex", device_complex, "Complex numbers")
# nolint end
