# Complex device vectors, and their transforms.

complex_vectors <- function(n = long_length) {
  withr::with_seed(1, {
    draw <- function(n) complex(real = rnorm(n), imaginary = rnorm(n))
    edges <- c(0, -0, 1, -4, Inf, -Inf, NA, NaN, 1e300, 1e-300)
    list(
      z = draw(n), w = draw(n), x = rnorm(n), k = sample(c(1:9, NA), n, TRUE), host_z = draw(n),
      m = matrix(draw(n), 100, dimnames = list(paste0("r", 1:100), NULL)),
      odd = rep_len(complex(real = rep(edges, each = 10), imaginary = edges), n),
      axes = rep_len(complex(real = c(-4, -4, 4, 0, 0, 3), imaginary = c(0, -0, 0, 0, -2, 4)), n)
    )
  })
}

test_that("a complex vector goes to the device and back, and has R's value semantics", {
  data <- complex_vectors()
  for (value in list(data$odd, data$m, 1i, complex(), c(a = 1i, b = 2))) {
    z <- as_cuda(value)
    expect_true(is_cuda(z))
    expect_identical(to_host(z), value)
    expect_identical(to_host(unserialize(serialize(z, NULL))), value)
    expect_identical(to_host(to_device(z)), value)
    expect_identical(to_host(as_cuda(to_device(value))), value)
    expect_identical(capture.output(z), capture.output(value))
  }
  z <- copy <- as_cuda(data$z)
  z[[2]] <- 0
  z[3:4] <- 1i
  expect_identical(to_host(copy), data$z)
  expect_identical(to_host(z * 1), replace(data$z, 2:4, c(0, 1i, 1i)))
  expect_cur_error(cuda_function(function(a) a + 1)(copy), "argument")
})

test_that("arithmetic and the functions of complex numbers stay on the device", {
  expect_on_device(
    complex_vectors(),
    z + w, z - x, -z, +m, 2 - m, z * w, z * host_z, x * 1i, z / w, x / z, z / 2L, z^2, z^7L, z^0.5,
    z^w, 2^z, m * 1:100, z == w, z != z, odd == 0, odd + z, k + z, Re(m), Im(odd), Mod(z), Mod(odd),
    Arg(z), Arg(axes), Conj(m), abs(m), exp(z), log(z), sqrt(z), sqrt(axes), exp(1i * x), Re(k),
    Mod(x), Conj(x), is.na(odd), is.finite(odd), is.nan(odd), is.infinite(odd), anyNA(odd),
    as.complex(x), as.complex(k), complex(real = x, imaginary = 1:2), complex(argument = x),
    complex(modulus = x, argument = 2), sum(z), mean(z), cumsum(z), colSums(m), rowMeans(m),
    tolerance = 1e-11
  )
})

test_that("complex vectors are indexed and reshaped on the device", {
  expect_on_device(
    complex_vectors(),
    z[-1], z[5], z[x > 0], z[k], m[, 2:3], m["r2", ], m[2, 3], rev(z), t(m), head(z, 11000),
    c(z, w), c(z, 1, x), rep(z, 2), matrix(z, 10), array(z, c(10, 20, 60)), as.vector(m), diff(z),
    replace(z, 1:10, 0), replace(z, x > 0, 1i), replace(m, 1:12000, w), z[Mod(z) > 1],
    replace(x, 1, 1i), replace(m, Mod(m) > 1, 2L), `[<-`(m, "r2", , value = 1:2 * 1i),
    `[<-`(m, , 3, value = z[1:100]), replace(z, -1, 0), `[<-`(m, value = 1i)
  )
})

test_that("anything else is R's", {
  expect_r_answer(
    complex_vectors(),
    odd * z, z / odd, odd^2, z^-1, z^0, sqrt(odd), exp(odd), log(axes), log(z, 2), sin(z), prod(z),
    sum(odd, na.rm = TRUE), fails(z < w), fails(max(z)), fails(z %% 2), sort(z), round(z, 1), !z,
    cbind(z, w), m %*% t(m), ifelse(x > 0, z, 0), as.double(z), c(x, z), z + 1:7,
    unique(axes), paste(z[1:3]), outer(z[1:3], w[1:3]), solve(m[, 1:100]), Im(x), Arg(x), z[[2]],
    data.frame(z, x)[x > 0, ], lapply(z[1:2], identity), class(z), summary(z), z[20000], sum(x, z),
    fails(z[w]), c(a = z[1:2]), mean(z, trim = 0), drop(m[, 1, drop = FALSE]),
    `dim<-`(z, c(2, 6000)), Im(replace(z, 2, NA)), Im(c(z, k)), Im(replace(k, 1, 1i)),
    replace(z, c(1, NA), 1i), replace(m, cbind(1:2, 3:4), 1i), replace(z, 12002, 1i),
    replace(z, 1:3, w[1:2]), fails(`[<-`(z, 1, 1, value = 1i)), replace(z, k > 1, 0),
    replace(m, "r2", 1i),
    tolerance = 1e-9
  )
})

test_that("a transform of real numbers is R's, and leaves them as they were", {
  data <- list(x = withr::with_seed(1, rnorm(15015) - 1))
  # Only a call after the first can be usual, and so be made with no R code.
  for (turn in 1:2) {
    expect_on_device(
      data,
      fft(x), fft(x, TRUE), fft(x[-1]), fft(matrix(x, 105)), fft(matrix(x[1:15000], 2), TRUE),
      fft(array(x, c(15, 11, 91)), inverse = TRUE), fft(array(x[1:12000], c(20, 30, 20))),
      mvfft(matrix(x, 105)), mvfft(matrix(x[1:15000], 30), TRUE), Re(fft(x)) + x,
      fft(as.integer(9 * x)), Arg(fft(x))[1], Arg(fft(x, TRUE))[1],
      tolerance = 1e-9
    )
    expect_unchanged(
      attributes(fft(matrix(x + 1, 105))), fft(fft(x + 1), inverse = TRUE), fft(replace(x, 9, NA)),
      fft(array(x + 1)), fft(x + 1, NA), fft(inverse = TRUE, x * 2),
      data = data, tolerance = 1e-9
    )
  }
})

test_that("transforms are R's, at any length and rank", {
  data <- complex_vectors()
  expect_on_device(
    data,
    fft(z), fft(x), fft(z, inverse = TRUE), fft(m), mvfft(m), mvfft(Re(m), TRUE), fft(x > 0),
    fft(z[1:10007]), fft(array(z, c(10, 40, 30))), fft(array(x, c(4, 5, 6, 1, 10, 10))),
    fft(matrix(x)), Re(fft(fft(x), TRUE)), fft(stats::setNames(x, rep("n", 12000))),
    convolve(x, rev(x)), convolve(x, 1:5, type = "open"), convolve(x, 1:5, type = "filter"),
    convolve(z, w, conj = FALSE),
    tolerance = 1e-9
  )
  expect_r_answer(
    data, fft(odd), fft(k), mvfft(replace(m, 5000, NA)), fails(mvfft(z)), mvfft(t(z)), fft(z[1:8]),
    tolerance = 1e-9
  )
  expect_gains(
    sum(Mod(fft(x))^2), which.max(Mod(fft(z) * Conj(fft(w)))), max(convolve(x, x)),
    mean(exp(1i * x)),
    data = data, tolerance = 1e-9
  )
  expect_unchanged(
    fft(x), z * w, sort(z), z[2:3], lapply(z, Re)[[2]], `[<-`(z * 2, 3, 0), is.vector(z + 1),
    {
      u <- z * 2
      for (i in 1:3000) u[i] <- u[i] + 1
      u
    },
    data = data, tolerance = 1e-9
  )
})
