test_that("R's own functions give R's answer, and leave their arguments alone", {
  v <- matrix(c(1, NA, 5, 2), 2)
  w <- matrix(c(4, 4, NA, 0), 2)
  groups <- c(1, 2, 1, 2)
  calls <- expression(
    pmax(x, y), pmin(x, y, x - 1), pmax(x, y, na.rm = TRUE), replace(x, 2, 9),
    replace(x, is.na(x), 0), ave(x, groups), ave(x), ave(x, groups, FUN = rev), `is.na<-`(x, 1),
    `diag<-`(x, 0), `split<-`(x, groups, value = list(7, 8)), c(ifelse(x > 1, x, y)),
    Reduce(function(z, i) replace(z, i, 0), 1:2, x), do.call(pmax, list(x, y))
  )
  for (call in calls) {
    buffers <- list(x = to_device(v), y = to_device(w))
    label <- deparse1(call)
    expect_identical(host_value(eval(call, buffers)), eval(call, list(x = v, y = w)), label = label)
    expect_identical(lapply(buffers, to_host), list(x = v, y = w), label = label)
  }
})

test_that("the copy is a buffer of the same kind", {
  expect_match(format(replace(to_device(1:2, "float"), 1, 0)), "float[2]", fixed = TRUE)
  pinned <- cudaMallocHost(2, "int")
  pinned[] <- 1:2
  copy <- replace(pinned, 1, 0L)
  expect_s3_class(copy, "cuda_host_memory")
  expect_identical(c(copy, pinned), c(0L, 2L, 1L, 2L))
})

test_that("a copy of whole numbers is widened for a value that needs it", {
  x <- to_device(c(2L, 2L, 1L, 4L))
  expect_identical(to_host(ave(x, c(1, 1, 2, 2))), c(2, 2, 2.5, 2.5))
  expect_identical(to_host(pmax(x, x * 0 + 1.5)), c(2, 2, 1.5, 4))
  expect_identical(to_host(replace(x > 1, 1, 7L)), c(7L, 1L, 0L, 1L))
  expect_identical(to_host(replace(x, 1:2, c(NA, 9))), c(NA, 9L, 1L, 4L))
  expect_identical(to_host(x), c(2L, 2L, 1L, 4L))
})

test_that("ave() makes one copy, however many groups there are", {
  x <- to_device(as.double(1:100))
  moved <- cuda_profile(ave(x, rep(1:50, 2)))
  expect_identical(sum(moved$kind == "d2d"), 1L)
})

test_that("a user's assignment changes the buffer, however it is reached", {
  in_package <- function(x) x[[1]] <- 0
  environment(in_package) <- asNamespace("testthat")
  routes <- expression(
    x[1] <- 0, do.call("[<-", list(x, 1, value = 0)), lapply(list(x), `[<-`, 1, value = 0),
    Map(`[[<-`, list(x), 1, value = 0), lapply(1, function(i) x[i] <- 0), local(x[1] <- 0),
    Reduce(function(z, i) `[<-`(z, i, value = 0), 1, x), eval(quote(x[1] <- 0)),
    eval(quote(x[1] <- 0), list(x = x), baseenv()), suppressWarnings(x[1] <- 0), in_package(x),
    eval(quote(x[1] <- 0), list(x = x), asNamespace("stats")), within(list(z = x), z[1] <- 0),
    lapply(list(bquote({
      z <- .(x)
      z[1] <- 0
    })), eval)
  )
  for (route in routes) {
    buffer <- to_device(c(1, 2))
    eval(route, list(x = buffer))
    expect_identical(to_host(buffer), c(0, 2), label = deparse1(route))
  }
})

test_that("c() looks for a method only in its first argument, and cbind() in all", {
  x <- to_device(c(1, 2))
  expect_identical(c(0, x), list(0, x))
  expect_identical(cbind(1, x), cbind(1, x = c(1, 2)))
})

check_no_leaks()
