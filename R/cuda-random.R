#' Random numbers on the device
#'
#' `cuda_runif()` and `cuda_rnorm()` fill a new buffer, and need no compiler. `cuda_seed()` draws
#' the key that a kernel of your own needs to use the same generator.
#'
#' The generator is cur's own: [set.seed()] repeats its numbers, but they are not those that R
#' draws. A [cuda_function()] uses it too, and a [cuda_kernel()] gets it from `<cur/random.cuh>`.
#' `vignette("distributions", "cur")` describes it.
#'
#' @param n How many numbers to draw.
#' @param min,max,mean,sd Single finite numbers. A uniform lies strictly between `min` and `max`,
#'   unless `type` has no number there.
#' @param type `"double"` or `"float"`.
#' @return A buffer. For `cuda_seed()`, a whole number below 2^52, for a parameter of type
#'   `unsigned long long`.
#' @examples
#' set.seed(1)
#' cuda_runif(5)
#' mean(cuda_rnorm(1e5, mean = 3, type = "float"))
#' cuda_seed()
#' @export
cuda_runif <- function(n, min = 0, max = 1, type = "double") {
  native(C_draw_uniform, given(n), min, max, type, cuda_seed())
}

#' @rdname cuda_runif
#' @export
cuda_rnorm <- function(n, mean = 0, sd = 1, type = "double") {
  native(C_draw_normal, given(n), mean, sd, type, cuda_seed())
}

#' A random sample of indices on the device
#'
#' `cuda_sample()` is [sample.int()] on the device, with the generator of [cuda_runif()]. It needs
#' no compiler, [set.seed()] repeats it, and both devices draw the same. Its work grows with `size`,
#' however large `n` is.
#'
#' @param n The greatest index.
#' @param size How many to draw. Without replacement, it is at most `n` and at most 2^31 - 1.
#' @param replace Whether an index may be drawn again.
#' @return A buffer of type `"int"`, or `"double"` if `n` is 2^31 or more. It can index a
#'   [device vector][as_cuda].
#' @examples
#' set.seed(1)
#' cuda_sample(10)
#' x <- as_cuda(rexp(1000))
#' mean(x[cuda_sample(1000, replace = TRUE)])
#' @export
cuda_sample <- function(n, size = n, replace = FALSE) {
  n <- given(n)
  native(C_draw_sample, n, size, replace, cuda_seed())
}

#' @rdname cuda_runif
#' @export
cuda_seed <- function() {
  key <- draw_keys(1L)
  native(C_note_key, key)
  key
}

# Every one of R's generators gives at least 26 random bits a draw.
draw_keys <- function(n) {
  halves <- floor(stats::runif(2L * n) * 2^26)
  halves[c(TRUE, FALSE)] * 2^26 + halves[c(FALSE, TRUE)]
}
