#' Random numbers on the device
#'
#' `cuda_runif()` and `cuda_rnorm()` fill a new buffer, and need no compiler. `cuda_seed()` draws
#' the key that a kernel of your own needs to use the same generator.
#'
#' The generator is Philox4x32-10. Each call takes its key from R's generator, so [set.seed()]
#' repeats it, and each element has its own stream, so the draws do not depend on the block size or
#' the number of threads. Uniforms have the same bits on a GPU and on the CPU device; normals agree
#' to rounding. A [graph][graphs] that is captured with `draws = "fresh"` takes new keys at each
#' launch; any other draws the same numbers every time.
#'
#' In a [cuda_function()], `runif(1)` and `rnorm(1)` use this generator, and take parameters that
#' vary by element. In a [cuda_kernel()], include `<cur/random.cuh>`, make a
#' `cur::rng rng(seed, element)`, and call `rng.uniform()`, `rng.normal()`, their `<float>` forms,
#' or `rng.bits()`. R's other generators are there too: `rexp(1)`, `rgamma(1, shape)`,
#' `rpois(1, lambda)` and so on, or `rng.exponential()`, `rng.gamma(shape)`, `rng.poisson(lambda)`.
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
