uniform <- cuda_function(function(low, high) runif(1, low, high))

draw_between <- function(low, high, type, n = 2000) {
  withr::local_seed(1)
  to_host(uniform(to_device(low, type), high, .n = n))
}

test_that("a uniform that rounds onto a bound becomes the nearest number inside", {
  for (type in c("double", "float")) {
    gap <- if (type == "double") 2^-52 else 2^-23
    least <- if (type == "double") 2^-1074 else 2^-149
    expect_setequal(draw_between(1, 1 + 3 * gap, type), 1 + 1:2 * gap)
    expect_setequal(draw_between(-1 - 3 * gap, -1, type), -1 - 1:2 * gap)
    expect_setequal(draw_between(0, 2 * least, type), least)
    expect_setequal(draw_between(-2 * least, 0, type), -least)
    expect_setequal(draw_between(1, 1 + gap, type), 1 + 0:1 * gap)
    expect_setequal(draw_between(5, 5, type), 5)
  }
  limits <- range(draw_between(100, 101, "float", 2e6))
  expect_identical(limits, c(100 + 2^-17, 101 - 2^-17))
})

test_that("other uniforms are the standard draw, scaled", {
  u <- draw_between(0, 1, "double")
  expect_identical(draw_between(-1, 3, "double"), -1 + 4 * u)
  expect_identical(draw_between(-2^1023, 2^1023, "double"), 2^1023 * (2 * u - 1))
})

check_no_leaks()
