# Factorisations, transforms and distances inside with_cuda(), beside CuPy and PyTorch; and models
# from R's own data, beside base R.

peers <- peer("linalg.py")

data <- new.env()
set.seed(1)
with_cuda(local(envir = data, {
  a <- matrix(rnorm(4096^2), 4096)
  spd <- cuda_eval(crossprod(a) / 4096 + diag(4096))
  b <- rnorm(4096)
  tall <- matrix(rnorm(2^26), ncol = 64)
  y <- rnorm(2^20)
  signal <- cuda_eval(as.complex(rnorm(2^25)))
  points <- matrix(rnorm(20000 * 50), ncol = 50)
  ranks <- cuda_eval(runif(2^21))
  ends <- to_host(replicate(2, sample.int(2^21, 2^25, TRUE), simplify = FALSE))
}))
data$links <- Matrix::sparseMatrix(data$ends[[1]], data$ends[[2]], x = 1, dims = c(2^21, 2^21))
rm("ends", envir = data)

# A result that is only noted is computed too, and the clock stops once the card is idle.
seconds_of <- function(code, reps) {
  run <- eval(bquote(function() with_cuda(.(code))), data)
  call_seconds(reps = reps, function() {
    cuda_eval(run())
    cudaDeviceSynchronize()
  })
}

beside_peers <- function(code, reps, name = gsub(" ", "", deparse(code)), faster = NULL) {
  ours <- seconds_of(code, reps)
  theirs <- stats::na.omit(peers[paste0(c("cupy.", "torch."), name)])
  known <- sprintf("%s %.2f", sub("[.].*", "", names(theirs)), 1e3 * theirs)
  rbind(
    figure(paste0(deparse(code), ": ", toString(known)), 1e3 * ours, "ms"),
    if (is.null(faster)) {
      target("  of the faster peer's time", ours / min(theirs), at_most = 1.15)
    } else {
      target("  times as fast as the faster peer", min(theirs) / ours, at_least = faster)
    }
  )
}

on_card <- rbind(
  beside_peers(quote(chol(spd)), 15), beside_peers(quote(solve(a, b)), 7),
  beside_peers(quote(solve(a)), 7), beside_peers(quote(eigen(spd)), 3),
  beside_peers(quote(fft(signal)), 9), beside_peers(quote(fft(a)), 15),
  beside_peers(quote(links %*% ranks), 15, "sparse"),
  beside_peers(quote(qr(tall)), 7, faster = 3), beside_peers(quote(svd(tall)), 7, faster = 3),
  beside_peers(quote(lm.fit(tall, y)), 5, faster = 3), beside_peers(quote(svd(a)), 1, faster = 3),
  beside_peers(quote(dist(points)), 3, "dist", faster = 10)
)
rm(list = ls(data), envir = data)

# Each run is given plain data, which it has to upload.
beside_r <- function(label, fit, data, at_least) {
  in_r <- system.time(expected <- fit(data))[["elapsed"]]
  run <- function() cuda_eval(with_cuda(fit(identity(data))))
  stopifnot(all.equal(run(), expected))
  ours <- median_seconds(run, 3)
  rbind(
    figure(sprintf("%s: R %.0f", label, 1e3 * in_r), 1e3 * ours, "ms"),
    target("  times as fast as R", in_r / ours, at_least = at_least)
  )
}

x <- matrix(rnorm(2^25), ncol = 32)
frame <- data.frame(x, hit = stats::rbinom(2^20, 1, stats::plogis(x %*% rep(0.1, 32))))
rbind(
  on_card,
  beside_r("glm(), 2^20 by 32", function(d) coef(glm(hit ~ ., binomial, d)), frame, 10),
  beside_r("prcomp(), 2^20 by 32", function(x) prcomp(x)[c("sdev", "x")], x, 100)
)
