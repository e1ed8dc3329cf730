/* A cuBLASLt that only has a size, which differs with BUILD as it does between NVIDIA's versions. */
const char build[BUILD * 8192] = {1};

int cublasLtCreate(void) { return 0; }
