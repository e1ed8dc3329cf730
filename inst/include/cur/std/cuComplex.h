// CUDA's complex numbers. The guard is that of NVIDIA's header, so that only one of them is read.
#ifndef CU_COMPLEX_H_
#define CU_COMPLEX_H_

typedef float2 cuFloatComplex;
typedef double2 cuDoubleComplex;
typedef cuFloatComplex cuComplex;

#define CUR_COMPLEX_FUNCTIONS(Complex, Real, f)                                                  \
  __device__ inline Complex make_##Complex(Real re, Real im) { return {re, im}; }      \
  __device__ inline Real cuCreal##f(Complex z) { return z.x; }                         \
  __device__ inline Real cuCimag##f(Complex z) { return z.y; }                         \
  __device__ inline Real cuCabs##f(Complex z) { return hypot##f(z.x, z.y); }           \
  __device__ inline Complex cuConj##f(Complex z) { return {z.x, -z.y}; }               \
  __device__ inline Complex cuCadd##f(Complex a, Complex b) {                          \
    return {a.x + b.x, a.y + b.y};                                                     \
  }                                                                                    \
  __device__ inline Complex cuCsub##f(Complex a, Complex b) {                          \
    return {a.x - b.x, a.y - b.y};                                                     \
  }                                                                                    \
  __device__ inline Complex cuCmul##f(Complex a, Complex b) {                          \
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                             \
  }                                                                                    \
  __device__ inline Complex cuCfma##f(Complex a, Complex b, Complex c) {               \
    return cuCadd##f(cuCmul##f(a, b), c);                                              \
  }                                                                                    \
  /* The divisor is scaled first, so that its squared length cannot overflow. */       \
  __device__ inline Complex cuCdiv##f(Complex a, Complex b) {                          \
    const Real scale = fmax##f(fabs##f(b.x), fabs##f(b.y));                            \
    const Complex unit = {b.x / scale, b.y / scale};                                   \
    const Complex top = cuCmul##f({a.x / scale, a.y / scale}, cuConj##f(unit));        \
    const Real bottom = unit.x * unit.x + unit.y * unit.y;                             \
    return {top.x / bottom, top.y / bottom};                                           \
  }
CUR_COMPLEX_FUNCTIONS(cuFloatComplex, float, f)
CUR_COMPLEX_FUNCTIONS(cuDoubleComplex, double, )
#undef CUR_COMPLEX_FUNCTIONS

__device__ inline cuComplex make_cuComplex(float re, float im) { return {re, im}; }
__device__ inline cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return {z.x, z.y}; }
__device__ inline cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) {
  return {float(z.x), float(z.y)};
}

#endif
