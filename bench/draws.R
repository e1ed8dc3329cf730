# Random draws beside PyTorch and CuPy, and R's distributions beside base R.

peers <- peer("draws.py")
n <- 2^25

beside_torch <- function(name, draw) {
  ours <- call_seconds(function() draw(n))
  theirs <- peers[paste0(c("torch.", "cupy."), name)]
  rbind(
    figure(sprintf("%s: PyTorch %.3f, CuPy %.3f", name, theirs[[1]] * 1e3, theirs[[2]] * 1e3),
           ours * 1e3, "ms"),
    target("  of the time in PyTorch", ours / theirs[[1]], at_most = 1.5)
  )
}

u <- cuda_runif(2^22)

# Base R is timed on a sixteenth of the elements.
beside_r <- function(call) {
  f <- cuda_function(as.function(c(formals(function(u) NULL), call)))
  ours <- median_seconds(function() f(u))
  few <- list(u = u[seq_len(length(u) / 16)])
  if (startsWith(deparse(call), "r")) call[[2]] <- length(few$u)
  in_r <- 16 * system.time(eval(call, few))[["elapsed"]]
  figure(sprintf("%s, times base R", as.character(call[[1]])), in_r / ours, "")
}

rbind(
  beside_torch("uniform", cuda_runif),
  beside_torch("normal", cuda_rnorm),
  do.call(rbind, lapply(FUN = beside_r, alist(
    rgamma(1, 5 * u), rpois(1, 100 * u), rbinom(1, 200, u), dpois(7, 20 * u), pgamma(10 * u, 4.5),
    pt(4 * u, 12), qgamma(u, 4.5), qt(u, 12)
  )))
)
