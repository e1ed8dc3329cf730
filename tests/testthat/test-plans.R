# The one cache and the one launcher, through each kind of operation that uses them.

count_compilations <- function(expr) {
  count <- 0
  suppressMessages(trace(
    "compile_program", function() count <<- count + 1, where = asNamespace("cur"), print = FALSE
  ))
  on.exit(suppressMessages(untrace("compile_program", where = asNamespace("cur"))))
  expr
  count
}

test_that("a kernel is loaded once for each signature, and again after a reset", {
  work <- function() {
    x <- to_device(c(1, 4, 9))
    halve <- cuda_function(function(x) x / 2.125)
    list(sqrt(x), x - to_device(c(a = 1, b = 2, c = 3)), cummax(x), halve(x), sum(x), x[c(3, 1)])
  }
  cudaDeviceReset()
  expect_identical(count_compilations(work()), 4)
  expect_identical(count_compilations(work()), 0)
  expect_identical(count_compilations(sqrt(to_device(1:3))), 1)
  cudaDeviceReset()
  expect_identical(count_compilations(results <- work()), 4)
  expect_identical(results[5:6], list(14, c(9, 1)))
})

test_that("a kernel that the cache has dropped is loaded again, and a graph keeps its own", {
  x <- to_device(c(1, 4, 9))
  y <- sqrt(x)
  graph <- cuda_capture(y <- sqrt(x))
  inputs <- list(x = x)
  plan <- operator_plan("abs", inputs)
  compiled <- compile_program(generated_program(plan), device_target(cudaGetDevice()))
  for (i in 1:1030) {
    native(C_plan_keep, paste(i), inputs, plan, cudaGetDevice(), compiled$image, compiled$entry)
  }
  cudaGraphLaunch(graph)
  expect_identical(to_host(y), c(1, 2, 3))
  expect_identical(count_compilations(y <- sqrt(x)), 1)
  expect_identical(to_host(y), c(1, 2, 3))
  cudaDeviceReset()
})

test_that("every real type of buffer is gathered, scattered and converted", {
  for (type in setdiff(rownames(element_types), "complex")) {
    x <- to_device(c(1, 0, 1, 1), type)
    x[c(4, 1)] <- 0
    expect_identical(as.double(x[c(3, 1, 4)]), c(1, 0, 0), label = type)
    if (type == "raw") next
    x[2] <- NA
    for (precision in c("float", "double")) {
      prices <- black_scholes(x, 0, 1, 0, 0.2, precision = precision)
      expect_identical(to_host(prices$call), c(0, NA, 1, 0), label = type)
    }
  }
})

test_that("R's table of element types agrees with the native one", {
  known <- conditionMessage(expect_error(cudaMalloc(1, "?")))
  expect_match(known, paste0('of "', paste(rownames(element_types), collapse = '", "'), '", not'))
  for (type in rownames(element_types)) {
    source <- sprintf("__global__ void size(const %1$s* x, int* out) { *out = sizeof(%1$s); }",
                      storage_type(type))
    x <- cudaMalloc(1, type)
    out <- int_cuda(1)
    cuda_kernel(source)(x, out, .n = 1)
    expect_equal(out[1], buffer_info(x)$bytes, label = type)
  }
})

check_no_leaks()
