# Giving a row's work to one of NVIDIA's libraries, or on the CPU device to R's own LAPACK.

too_little <- "it is too little work to gain"

# R reads so few elements with no fallback, in less time than a launch takes, and to its own last
# digit.
need_size <- function(...) need(max(operand_lengths(list(...))) > few_elements, too_little)

# What `run` gives for the path of the library `name`, on the device of `x`. It declines if there is
# none. `operations` is roughly the arithmetic that R would need.
with_library <- function(name, x, operations, run) {
  device <- native(C_vector_info, x)$device
  if (device < 0L) {
    return(run(r_lapack()))
  }
  need(is_worth_starting(name, operations), too_little)
  try_library(name, device, function(path) {
    if (nzchar(path)) {
      return(run(path))
    }
    if (is.null(setting(name))) tell_of_library(maths_libraries[[name]])
    decline(paste(maths_libraries[[name]]$title, "is not available"))
  })
}

# R loads it at its first use, and then keeps it.
r_lapack <- function() {
  La_version()
  file.path(R.home("modules"), "lapack.so")
}

# Whether it is for cur alone to judge if the device gains.
is_own_choice <- function() is_unasked() && is.na(threshold_setting())

# By library, how often it has been wanted.
library_wishes <- new.env(parent = emptyenv())

# A library takes about as long to start as CUDA does. Unless the user has asked for the device, one
# call must be worth that, or else the third is taken for the start of a loop.
is_worth_starting <- function(name, operations) {
  wishes <- library_wishes[[name]] %||% 0
  if (wishes >= 3 || !is_own_choice()) {
    return(TRUE)
  }
  is_tuned <- name %in% c("cublas", "cusolver") &&
    grepl("openblas|mkl|blis|flexi|atlas|armpl", extSoftVersion()[["BLAS"]], ignore.case = TRUE)
  seconds <- operations / if (is_tuned) 5e10 else 1e9
  (library_wishes[[name]] <- if (seconds > 0.1) 3 else wishes + 1) >= 3
}

# A list of the overwritten matrix and the other results: see src/rust/ops/vector/algebra.rs. A
# caller that has work to note while the device is busy need not `wait`, and makes its own checks.
factorised <- function(x, how, with_vectors = FALSE, operations, wait = TRUE) {
  made <- with_library("cusolver", x, operations, function(path) {
    native(C_vector_factorise, x, nrow(x), how, with_vectors, path)
  })
  made[[1L]] <- plain_matrix(made[[1L]], nrow(x))
  is_done <- !wait || download_elements(made[[length(made)]]) == 0L
  need(is_done, "the matrix is singular or not positive definite, or LAPACK's routine fails")
  made
}

solved_triangle <- function(triangle, sides, is_upper = TRUE, is_transposed = FALSE) {
  solution <- with_library("cublas", triangle, nrow(triangle) * length(sides), function(path) {
    native(C_vector_solve_triangle, triangle, sides, is_upper, is_transposed, path)
  })
  plain_matrix(solution, nrow(triangle))
}

# The product as a plain matrix on the device, however few elements it has.
product_of <- function(x, y, turns = c(FALSE, FALSE)) {
  plain_matrix(multiply_matrices(x, y, turns), beside = if (is_resident(x)) x else y)
}

need_matrix <- function(x, is_square = FALSE) {
  is_fit <- is.matrix(x) && is_unclassed_numbers(x) && !is_buffer(x) && length(x) > 0L
  need(is_fit, "it is not a matrix of plain numbers")
  need(!is_square || nrow(x) == ncol(x), "the matrix is not square")
}

not_finite <- "it has values that are not finite, or are extreme"
