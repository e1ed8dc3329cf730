# What iterative programs do at every step.

data <- long_vectors()

test_that("a block of a matrix is taken and replaced as in R, whatever its indices are", {
  values <- c(data, list(counts = matrix(1:15600, 120), cross = c(a = 120, b = 130)))
  expect_on_device(values,
    s[2:5, ], s[, c(3, 4, 5)], s[TRUE, 129:130], s[2:5, 7], s[5:2, -1], s[c(2, 4), 1:2], m[1:9, ],
    s[c(2.5, 3.5), 0:2], s[2:3, 1:2, drop = FALSE], `[<-`(s, 2:3, , value = s[5:6, ]),
    `[<-`(s, , 1:2, value = counts[, 3:4]), `[<-`(counts, 1:2, 1:2, value = s[1:2, 1:2]),
    `[<-`(s, 1:4, 1:2, value = x[1:4])
  )
  expect_r_answer(values,
    fails(s[120:121, ]), s[, c(1, NA)], s[NA, 1:2], fails(`[<-`(s, 120:121, 1:2, value = x[1:4])),
    fails(`[<-`(s, 1:2, 1:2, value = x[1:3])), `dim<-`(s, cross)[1:2, 1:2], fails(cube[1:2, 1:2])
  )
})

test_that("a stencil stores each step in the kernel that first needs it, once it has seen two", {
  smooth <- function(u, steps) {
    i <- 2:119
    for (step in seq_len(steps)) {
      u[i, i] <- (u[i - 1, i] + u[i + 1, i] + u[i, i - 1] + u[i, i + 1]) / 4
      largest <- max(u)
    }
    u
  }
  u <- resident(data$s)
  expect_identical(kernels_run(actual <- cuda_eval(as_cuda(smooth)(u, 6))), 6L + 2L)
  expect_identical(to_host(actual), smooth(data$s, 6))
})

test_that("a value that is used again is stored without the steps behind it", {
  x <- resident(data$x)
  share <- exp(x) / (exp(x) + 2)
  sum(share)
  before <- held()[["bytes"]]
  expect_identical(kernels_run(max(share)), 1L)
  expect_identical(cuda_memory()$bytes - before, 8 * long_length)
})

test_that("a weighted mean takes one pass, and skips a missing value that has no weight", {
  x <- resident(data$x)
  profile <- cuda_profile(weighted.mean(x^2, 1 - x))
  expect_identical(sum(startsWith(profile$name, "r_fused")), 1L)
  expect_on_device(data,
    weighted.mean(holes, 1 - is.na(holes)), weighted.mean(holes, y), weighted.mean(x, holes),
    tolerance = last_digits
  )
})

check_no_leaks()
