// NVIDIA's headers of CUDA 11 look here for the version of the C library. A kernel has none.
