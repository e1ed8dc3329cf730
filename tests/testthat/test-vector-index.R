data <- long_vectors()

test_that("ranges and blocks stay on the device", {
  expect_on_device(data,
    x[-1], x[-length(x)], x[11000:3], x[seq(2, 12000, by = 1)], named[-(1:5)], m[, "b"],
    s[2:119 - 1, 2:129], s[-1, ], m[, 2, drop = FALSE], cube[-1, , 20:2],
    head(x, -1), tail(named, 11000), head(m, 11000), tail(m, -1), rev(x)
  )
})

test_that("any other index from the host moves the elements on the device", {
  expect_on_device(data, x[host_flag], x[c(NA, 12000:1, 2.5, 0)], x[-c(7, 7, 9)], m[, c(3, 1, 1)])
})

test_that("assignment stays on the device, and widens the type as R does", {
  expect_on_device(data,
    `[<-`(x[], -1, value = y[-1]), `[<-`(s[], 2:119, 2:129, value = 0), `[[<-`(x[], 3, value = 0),
    `[<-`(m[], , "b", value = y), replace(x, holes < 0, 0), replace(k, 2:3, 0.5),
    replace(x, c(9, 2, 9), c(1, 2, 3))
  )
})

test_that("assignment changes one variable, and no pending work", {
  expect_on_device(data, {
    old <- x
    pending <- x + y
    x[1:10] <- 0
    x[x < 0] <- 0
    list(old, pending, x)
  })
})

test_that("assignment that lengthens a vector, or makes text of it, is R's", {
  expect_r_answer(list(x = c(a = 1, b = 2), empty = numeric()),
    replace(x, 5, 0), replace(x, "z", 0), replace(x, 1, "text"), replace(x, 1, list(1)),
    replace(empty, empty > 0, 1), fails(`[[<-`(x[], value = 0))
  )
})

check_no_leaks()

test_that("a view is right on both sides of the greatest int", {
  local_kernels("compiled")
  for (rows in 2^15 + c(-1, 1)) {
    m <- as_cuda(outer)(as_cuda(seq_len(rows) + 0), seq_len(2^16) / 2, "+")
    corner <- outer(rows - 2:0, (2^16 - 1:0) / 2, "+")
    expect_identical(to_host(t(m)[2^16 - 1:0, rows - 2:0] * 1), t(corner))
  }
})
