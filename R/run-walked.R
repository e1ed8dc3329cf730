# R's functions that are plain R over other rows. Their methods and versions run them as with_cuda()
# would, so that R's own code makes the result and has its own errors.

# With a `walk`, the walker first gives the arguments to `check`, which may decline.
add_walked_row <- function(names, family, doors = "version", note = NULL, walk = NULL,
                           check = function(...) NULL) {
  run <- function(name) function(...) device_function(r_function(name))(...)
  if (!is.null(walk)) {
    walk$implementation <- function(...) {
      check(...)
      leave_to_r()
    }
  }
  add_row(
    names, run, family, doors, note,
    by_name = TRUE, rewrites = TRUE, walk = c(walk, list(runs_r = TRUE))
  )
}

add_walked_row("qr", "Factorisations", "method", "with no more columns than rows, and of full rank")
add_walked_row(
  c("svd", "qr.coef", "qr.fitted", "qr.resid", "qr.qy", "qr.qty", "qr.Q", "qr.R", "qr.solve"),
  "Factorisations"
)
add_walked_row(c("lm.fit", "lm.wfit", "glm.fit"), "Models")
add_walked_row(c("cov.wt", "cov2cor", "mahalanobis", "cmdscale"), "Models")
add_walked_row("kmeans", "Models", note = "by Lloyd's algorithm")
add_walked_row("prcomp", "Models", "method")
add_walked_row("dist", "Models", note = "and `as.matrix` of it", walk = measuring)
add_walked_row(c("convolve", "filter"), "Series")
add_walked_row("acf", "Series", walk = correlating, check = need_varying_series)

runs_r <- function(row) isTRUE(row$walk$runs_r)

# For a version with this `frame`. Unless its first argument has the mark, no plain vector is moved.
walk_version <- function(f, frame) {
  first <- as.name(names(formals(f))[[1L]])
  is_given <- !eval(call("missing", first), frame)
  has_mark <- is_given && !is.null(with_marks(eval(first, frame), FALSE))
  run_walked(f, frame, if (has_mark) threshold_setting() else Inf)
}
