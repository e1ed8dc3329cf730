/* A cuSOLVER, of CUDA 12.4, that computes nothing. It sets STAND_IN_ROUTINE to the last routine's
 * name and rows. */
#include "node.h"

int cusolverGetProperty(int which, int *value) { return *value = (int[]){11, 6, 1}[which], 0; }
int cusolverDnCreate(void) { return 0; }
int cusolverDnDestroy(void) { return 0; }
int cusolverDnSetStream(void) { return 0; }

int cusolverDnDgetrf_bufferSize(void *handle, int m, int n, void *a, int lda, int *doubles) {
  return *doubles = 48 * MIB / sizeof(double), 0;
}

int cusolverDnDgetrf(void *handle, int m, int n, void *a, int lda, void *workspace) {
  char text[64];
  sprintf(text, "getrf %d", m);
  return !workspace || setenv("STAND_IN_ROUTINE", text, 1);
}
