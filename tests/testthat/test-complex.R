test_that("complex vectors move, and are indexed, as any other", {
  z <- matrix(c(1i, NA, complex(real = NaN, imaginary = -Inf), 2 - 3i), 2)
  x <- to_device(z)
  expect_identical(to_host(x), z)
  expect_identical(x[c(4, 1, NA)], z[c(4, 1, NA)])
  expect_identical(x[c(4, 1, 3)], z[c(4, 1, 3)])
  x[c(4, 1)] <- z[c(4, 1)] <- 5i
  x[2] <- z[2] <- 7
  filled <- complex(4)
  cudaMemcpy(filled, x)
  expect_identical(filled, as.vector(z))
  expect_identical(list(Mod(x), rev(x)), list(Mod(z), rev(z)))
  long <- complex(real = 1:3e5, imaginary = -(1:3e5))
  expect_identical(to_host(to_device(long)), long)
  expect_identical(to_host(to_device(1:2, "complex")), c(1 + 0i, 2 + 0i))
})

test_that("an imaginary part is never dropped", {
  x <- to_device(c(1i, 2))
  real <- numeric(2)
  expect_cur_error(to_device(1i, "double"), "argument", "complex number")
  expect_cur_error(cudaMemcpy(real, x), "argument", "complex")
  expect_cur_error(cudaMemcpy(to_device(real), x), "argument", "complex")
  calls <- expression(
    x + 1, -x, sqrt(x), sum(x), mean(x), range(x), cumsum(x), is.na(x), anyNA(x),
    cuda_function(function(x) x)(x), black_scholes(x, 1, 1, 0, 0.2)
  )
  for (call in calls) {
    expect_error(eval(call), "complex", class = "cur_error", label = deparse(call))
  }
  expect_identical(as_cuda(real) * x, real * to_host(x))
  expect_identical(to_host(as_cuda(x)), to_host(x))
})

test_that("<cuComplex.h> agrees with R, for buffers, vectors and single values", {
  source <- c("#include <cuComplex.h>", elementwise(
    "combine", "cuDoubleComplex* out, const double2* z, cuDoubleComplex w, int n", "
    out[i] = cuCfma(z[i], w, cuConj(z[i]));
    out[i + n] = cuCdiv(z[i], w);
    cuComplex rounded = cuCsubf(cuComplexDoubleToFloat(w), make_cuComplex(1, 0));
    out[i + 2 * n] = make_cuDoubleComplex(cuCabs(z[i]), cuCimagf(cuCmulf(rounded, rounded)));"
  ))
  expect_equal(compile_for(gpu_target(), source)$name, "combine")
  combine <- cuda_kernel(source)
  z <- c(1 + 2i, -3i, 1e200 + 1e200i)
  w <- 3 - 4i
  out <- cudaMalloc(9, "complex")
  expect_no_warning(combine(out, z, w, 3, .n = 3))
  expected <- c(z * w + Conj(z), z / w, complex(real = Mod(z), imaginary = -16))
  expect_lt(max(Mod(to_host(out) / expected - 1)), 1e-15)
  expect_cur_error(combine(out, z, w, 3i, .n = 3), "argument", "complex number")
})

check_no_leaks()
