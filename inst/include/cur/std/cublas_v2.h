// The part of cuBLAS's header that a kernel can use.
#include <cuComplex.h>
