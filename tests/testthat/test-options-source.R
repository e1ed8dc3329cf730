# The GPU's own source, compiled for the CPU device, so that it is tested where there is no GPU.

reference <- read_reference()

# Runs `code`, which is given the kernel `run`: the built-in's source, followed by `driver`.
with_builtin_source <- function(builtin, driver, code) {
  device <- cudaGetDevice()
  withr::defer(cudaSetDevice(device))
  cudaSetDevice("cpu")
  code(cuda_kernel(paste(as.character(kernel_source(builtin)), driver), name = "run"))
}

# Rows for the general routine: zeros, infinities, missing values and extreme sizes.
edges <- local({
  usual <- list(spot = 100, strike = 90, time = 1, rate = 0.05, dividend = 0.01, vol = 0.2)
  rows <- expand.grid(input = names(usual), value = c(0, 1e-200, 1e200, Inf, -1, NA, NaN))
  do.call(rbind, Map(function(k, x) data.frame(replace(usual, k, x)), rows$input, rows$value))
})

test_that("the pricing kernels meet the reference, and agree with the device at the edges", {
  driver <- "
    template <class T> __device__ Pricing<T> pack(long long n, const T* inputs, T* outputs) {
      Pricing<T> p = {n};
      Input<T>* slots[] = {&p.spot, &p.strike, &p.time, &p.rate, &p.dividend, &p.vol};
      for (int k = 0; k < 6; k++) *slots[k] = {inputs + k * n, 1, 0};
      for (int k = 0; k < COLUMNS; k++) p.output[k] = outputs + k * n;
      return p;
    }
    __global__ void run(long long n, const double* x, double* y, const float* xf, float* yf) {
      black_scholes_greeks_f64(pack(n, x, y));
      black_scholes_greeks_f32(pack(n, xf, yf));
    }"
  # Columns must start on 16-byte boundaries.
  options <- rbind(reference[names(edges)], edges, edges[1:2, ])
  n <- nrow(options)
  values <- with_builtin_source("black_scholes", driver, function(run) {
    x <- as.matrix(options)
    y <- list(double = double_cuda(n, 10), float = float_cuda(n, 10))
    floats <- to_device(replace(x, which(x == 1e200), Inf), "float")
    run(n, x, y$double, floats, y$float, .n = n, .block = 256)
    lapply(y, function(y) stats::setNames(data.frame(to_host(y)), c(price_columns, greek_columns)))
  })
  rows <- seq_len(nrow(reference))
  doubles <- values$double[rows, ]
  expect_within(worst_errors(doubles, reference, price_columns), 1e-13, tail = 1e-12, tiny = 5e-9)
  expect_within(worst_errors(doubles, reference, greek_columns), 2e-13, tail = 2e-12, tiny = 5e-9)
  expect_within(worst_absolute_errors(values$float[rows, ], reference), 1e-6)

  for (precision in names(values)) {
    arguments <- c(options[-rows, ], greeks = TRUE, precision = precision)
    expected <- unlist(suppressWarnings(do.call(black_scholes, arguments)), use.names = FALSE)
    got <- unlist(values[[precision]][-rows, ], use.names = FALSE)
    expect_identical(missing_kind(got), missing_kind(expected))
    errors <- abs(got - expected) / pmax(abs(expected), 1)
    errors <- errors[which(got != expected)]
    expect_lte(max(0, errors), if (precision == "double") 1e-13 else 1e-5)
  }
})

test_that("the implied volatility kernel meets the reference", {
  driver <- "
    __global__ void run(long long n, const double* x, const int* type, double* vol) {
      Inversion p = {n};
      Input<double>* slots[] = {&p.price, &p.spot, &p.strike, &p.time, &p.rate, &p.dividend};
      for (int k = 0; k < 6; k++) *slots[k] = {x + k * n, 1, 0};
      p.type = {type, 1, 0};
      p.calls = 1 << 1;
      p.puts = 1 << 2;
      p.vol = vol;
      implied_vol_f64(p);
    }"
  quotes <- out_of_the_money(reference)
  n <- nrow(reference)
  vol <- with_builtin_source("implied_vol", driver, function(run) {
    vol <- double_cuda(n)
    run(n, do.call(cbind, quotes[1:6]), match(quotes$type, c("call", "put")), vol, .n = n)
    to_host(vol)
  })
  expect_within(worst_by_regime(abs(vol / reference$vol - 1), reference), 1e-13, tiny = 5e-9)
})

check_no_leaks()
