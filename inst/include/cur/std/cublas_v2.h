// The types that a kernel can get from cuBLAS's header.
#include <cuComplex.h>
#if __has_include(<cuda_bf16.h>)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif
