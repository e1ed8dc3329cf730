# A function that computes whichever of `exprs` its first argument picks, so that they share a
# compilation and each runs only on its own parameters.
chooser_of <- function(arguments, exprs, env = parent.frame()) {
  branch <- function(k, rest) bquote(if (which == .(k)) .(exprs[[k]]) else .(rest))
  body <- Reduce(branch, seq_along(exprs), NA, right = TRUE)
  as.function(c(formals(function_of(c("which", arguments), list(0))), body), env)
}
