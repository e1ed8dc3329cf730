/* What a CUDA toolkit ships for linking against: every call gives CUDA_ERROR_STUB_LIBRARY. */
int cuInit(void) { return 34; }
int cuDriverGetVersion(void) { return 34; }
int cuDeviceGetCount(void) { return 34; }
