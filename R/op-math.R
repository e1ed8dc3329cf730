# The Math group, the tests and casts, and the other functions in the table of built-ins.

device_math <- function(name) {
  function(...) {
    operands <- list(...)
    if (length(operands) > 1L || !is.null(names(operands))) {
      # Only on its way to a method does R put them in order.
      in_order <- c("x", if (name == "log") "base" else "digits")[seq_along(operands)]
      is_in_order <- isTRUE(all(!nzchar(names(operands)) | names(operands) == in_order))
      need(is_in_order || !is_walking(), "its arguments are not R's, in R's order")
      operands <- unname(quietly(math_inputs(name, operands)))
      need(!is.null(operands), "cur does not know one of its arguments")
    }
    # R may have put the arguments in order without their names, so only these can be passed on.
    reason <- attempt(return(note_elementwise(name, operands, "math")))
    if (is_walking()) decline(reason)
    call_with(name, fall_back(operands, reason))
  }
}

add_row(
  c(
    "abs", "sign", "sqrt", "floor", "ceiling", "trunc", "round", "signif", "exp", "expm1", "log",
    "log1p", "log2", "log10", "cos", "sin", "tan", "cospi", "sinpi", "tanpi", "acos", "asin",
    "atan", "cosh", "sinh", "tanh", "acosh", "asinh", "atanh", "gamma", "lgamma", "digamma",
    "trigamma"
  ),
  device_math, "Mathematics", "method",
  by_name = TRUE, group = "Math", native = "math"
)

device_scan <- function(name) {
  function(x) {
    need_elements(x)
    result <- run_scan(name, native(C_vector_lend, x), storage_of(x))
    result <- native(C_vector_adopt, result)
    if (name == "cumsum" && is.integer(x)) {
      # An overflow is an NA that comes before any in `x`. R is left to word the warning.
      first_na <- function(values) native(C_vector_which_max, fused(is.na(values)))
      is_sound <- !is.na(result[[length(x)]]) || anyNA(x) && first_na(result) == first_na(x)
      if (!is_sound) cumsum(c(.Machine$integer.max, 1L))
    }
    if (name == "cumprod") need(!leaves_extreme(result), "its running product is extreme")
    with_names(result, names(x))
  }
}

# Whether a running product goes on to change once it is 0 or infinite. R's would stand still, if it
# had left even the range of its extended precision.
leaves_extreme <- function(products) {
  n <- length(products) - 1
  if (n == 0) {
    return(FALSE)
  }
  before <- abs(first_elements(products, n))
  after <- abs(view_vector(products, n, 1, 1))
  any(fused((before == 0 | before == Inf) & after != before), na.rm = TRUE)
}

add_row(
  c("cumsum", "cumprod", "cummin", "cummax"), device_scan, "Mathematics", "method",
  by_name = TRUE, group = "Math"
)

device_test <- function(name) function(x) note_elementwise(name, list(x), "test")

add_row(
  c("is.na", "is.nan", "is.finite", "is.infinite"), device_test, "Mathematics", "method",
  by_name = TRUE, native = "test", walk = list(cost = 1)
)

device_as_vector <- function(x, mode = "any") {
  x <- without_matrix_class(x)
  need_device(x)
  need(
    is_choice(mode, c("any", "numeric", names(storage_names))), "no device vector has that `mode`"
  )
  is_refused <- !is_walking() && asks_is_vector(current_attempt()$.caller)
  need(!is_refused, "its caller would refuse a vector with a class")
  type <- switch(mode, any = typeof(x), numeric = "double", mode)
  if (type == typeof(x)) as_elements(x) else with_warnings(as_type(x, type))
}

device_cast <- function(name) function(x) device_as_vector(x, sub("as.", "", name, fixed = TRUE))

casting <- list(cost = 0, classes = "dgeMatrix")

add_row("as.vector", device_as_vector, "Mathematics", "method", walk = casting)
add_row(
  c("as.logical", "as.integer", "as.double"), device_cast, "Mathematics", "method",
  by_name = TRUE, native = "shape", walk = casting
)

device_set_storage <- function(x, value) {
  if (!is_resident(x) || is.double(x) || is.factor(x) || !identical(value, "double")) leave_to_r()
  marked(in_double(x), own_attributes(x))
}

add_row("storage.mode<-", device_set_storage, "Mathematics", "walker", walk = list(cost = 0))

counted_arguments <- c(
  dbinom = "x", dgeom = "x", dnbinom = "x", dpois = "x", pbinom = "size", choose = "k",
  lchoose = "k"
)

need_usual_values <- function(name, values) {
  # What it gives at the ends then depends on the version of R.
  if (name == "pbeta") {
    is_limit <- function(shape) any(shape == 0 | shape == Inf, na.rm = TRUE)
    need(!is_limit(values$shape1) && !is_limit(values$shape2), "a shape is 0 or infinite")
  }
  counts <- values[[counted_arguments[name]]]
  if (is.double(counts) && is_unasked()) {
    need(all(counts == trunc(counts), na.rm = TRUE), "R warns of a count that is not whole")
  }
}

# A closure of elementwise numbers, such as dnorm(). A version names every argument that it passes
# on. Its flags become part of the kernel.
device_builtin <- function(builtin) {
  force(builtin)
  function(...) {
    values <- list(...)
    is_operand <- !names(values) %in% builtin$flags
    required <- names(passed_parameters(builtin, names(values)))[seq_len(builtin$required)]
    need(all(required %in% names(values)), "an argument is missing")
    need(is.null(unfit_arguments(names(values))), "it is given `ncp`, or a parameter in two forms")
    need(all(vapply(values[!is_operand], is_flag, NA)), "a flag is not TRUE or FALSE")
    operands <- unname(values[is_operand])
    need_numbers(operands)
    need_usual_values(builtin$name, values)
    words <- replace(rep(".", length(values)), !is_operand, unlist(values[!is_operand]))
    usage <- paste0(builtin$name, "(", paste0(names(values), "=", words, collapse = ","), ")")
    if (builtin$rule != "bitwise") {
      return(note_elementwise(usage, operands, "math"))
    }
    # These keep no attributes, and which types they take depends on the version of R.
    ones <- lapply(values, function(x) as.vector(1, value_type(x)))
    need(!is.null(quietly(call_with(builtin$name, ones))), "R refuses operands of these types")
    as_whole <- function(x) if (is.double(x)) with_warnings(as_type(x, "integer")) else x
    note_elementwise(usage, lapply(on_one_device(operands), as_whole), "math")
  }
}

# R's primitives among the built-ins dispatch by themselves, and are above.
local(for (builtin in builtins) {
  is_closure <- !is.primitive(builtin_function(builtin$name))
  if (is_closure && builtin$rule %in% c("real", "bitwise") && !isTRUE(builtin$draws)) {
    add_row(
      builtin$name, device_builtin(builtin),
      if (builtin$package == "stats") "Distributions" else "Mathematics",
      parameters = names(formals(builtin$signature)),
      native = if (builtin$name %in% names(counted_arguments)) "counts" else "builtin"
    )
  }
})
