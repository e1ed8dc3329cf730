# Products at sizes around the edges of every kernel's tiles, and of the pieces that BLAS is given.
# The elements are small whole numbers, whose sums are exact in any order, even in floats.

whole_matrix <- function(rows, columns) {
  matrix(as.double(sample(-4:4, rows * columns, TRUE)), rows, columns)
}

# The three functions read their factors in the four directions.
each_direction <- function(a, b, turned_a, turned_b) {
  list(a %*% b, crossprod(turned_a, b), tcrossprod(a, turned_b), t(turned_a) %*% t(turned_b))
}
each_symmetric <- function(a, turned_a) list(tcrossprod(a), crossprod(turned_a))

expect_exact_products <- function(shapes, type) {
  is_exact <- function(rows, depth, columns) {
    a <- whole_matrix(rows, depth)
    b <- whole_matrix(depth, columns)
    factors <- lapply(list(a, b, t(a), t(b)), resident, type)
    agrees <- function(actual, expected) all(vapply(to_host(actual), identical, NA, expected))
    agrees(do.call(on_device$general, factors), a %*% b) &&
      (rows != columns || agrees(do.call(on_device$symmetric, factors[c(1, 3)]), tcrossprod(a)))
  }
  on_device <- list(general = as_cuda(each_direction), symmetric = as_cuda(each_symmetric))
  wrong <- shapes[!do.call(mapply, c(is_exact, shapes)), ]
  expect(nrow(wrong) == 0L, paste(type, do.call(paste, wrong), collapse = "\n"))
}

around <- function(edges) c(outer(-1:1, edges, `+`))

edge_shapes <- function() {
  shapes <- function(...) stats::setNames(expand.grid(...), c("rows", "depth", "columns"))
  sides <- c(1:5, around(c(8, 16, 32, 64, 128)))
  squares <- shapes(c(sides, 257), c(1, 15, 17, 64, 65, 257), 0)
  squares$columns <- squares$rows
  rbind(
    squares, shapes(sides, 33, c(1, 8, 9, 33, 129)),
    shapes(around(c(256, 512)), c(1, around(c(4, 8, 32))), c(1, 2, 9)),
    shapes(c(1, 2, 5, 11, 40), c(around(c(256, 1024)), 70001), c(1, 2, 11)),
    shapes(c(2, 130), around(16), c(255, 513)), shapes(70001, 3, c(1, 3)), shapes(1025, 3, 1025),
    shapes(130, 1025, 130)
  )
}

# Only a card has more than one way to multiply.
ways <- if (on_gpu()) list("own kernels" = FALSE, cuBLAS = NULL) else list(BLAS = NULL)

for (way in names(ways)) {
  local_way <- function(env = parent.frame()) {
    withr::local_options(list(cur.cublas = ways[[way]], cur.fallback = "error"), .local_envir = env)
    lacks_cublas <- way == "cuBLAS" && !nzchar(library_for("cublas", cudaGetDevice()))
    skip_if(lacks_cublas, "There is no cuBLAS")
    withr::local_seed(1, .local_envir = env)
  }

  test_that(paste("products are exact at every edge, with", way), {
    local_way()
    expect_exact_products(edge_shapes(), "double")
    if (on_gpu()) expect_exact_products(edge_shapes(), "float")
  })

  test_that(paste("products have the same bits on every run, and are symmetric, with", way), {
    local_way()
    x <- resident(matrix(rnorm(3e5) * 10^runif(3e5, -4, 4), ncol = 150))
    run <- as_cuda(function(x) {
      tall <- matrix(x, ncol = 10)
      to_host(list(crossprod(x), crossprod(tall), crossprod(x, x[, 1]), x %*% x[1, ]))
    })
    first <- run(x)
    expect_identical(unique(replicate(5L, run(x), simplify = FALSE)), list(first))
    expect_identical(first[1:2], lapply(first[1:2], t))
  })

  test_that(paste("a profile shows that a wide product was made with", way), {
    local_way()
    x <- resident(whole_matrix(100, 100))
    profile <- cuda_profile(as_cuda(function(x) x %*% x)(x))
    expect_identical(profile$name[[1L]], if (way == "own kernels") "product" else way)
  })
}

test_that("weights on the rows give the products of the weighted matrix", {
  withr::local_seed(1)
  f <- function(x, w) {
    list(crossprod(x, x * w), crossprod(w * x, x[, 1:3]), crossprod(x * w), t(x) %*% (x * (w + 1)))
  }
  for (columns in c(3, 8, 9, 16, 17)) {
    for (rows in c(2, 127, 257, 70001)) {
      values <- list(x = whole_matrix(rows, columns), w = as.double(sample(0:2, rows, TRUE)))
      for (type in c("double", "float")) {
        actual <- do.call(as_cuda(f), lapply(values, resident, type))
        expect_identical(to_host(actual), do.call(f, values))
      }
    }
  }
  expect_on_device(list(x = matrix(c(0, 1:11), 4), w = c(Inf, 1, 2, 3), k = 1:4, half = c(1, 2)),
    crossprod(x, x * w), crossprod(x, x * k), crossprod(x, x * half), crossprod(x, x * rev(w)),
    crossprod(x, x / k), tcrossprod(x * k), crossprod(t(t(x) * 2) * w),
    tolerance = last_digits
  )
})

test_that("a product may have more than 2^31 elements, or that depth", {
  skip_if(!on_gpu() || cudaMemGetInfo()[["free"]] < 20 * 2^30, "This needs a large card")
  withr::local_options(cur.fallback = "error")
  counts <- resident(as.double(1:46400), "float")
  table <- as_cuda(tcrossprod)(counts, counts %% 8)
  expect_equal(table[46399, 46399], 46399 * 7)
  expect_equal(to_host(as_cuda(crossprod)(table, counts == 46400)), cbind(46400 * (1:46400 %% 8)))
  dim(table) <- NULL
  expect_equal(c(as_cuda(crossprod)(table)), sum((1:46400)^2) * 5800 * 140, tolerance = 1e-4)
})

check_no_leaks()
