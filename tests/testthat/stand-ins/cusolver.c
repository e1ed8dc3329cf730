/* A cuSOLVER, of CUDA 12.4, that computes nothing. It sets STAND_IN_ROUTINE to the last routine's
 * name, and for a QR its columns and the bytes of its workspace. */
#include "node.h"

int cusolverGetProperty(int which, int *value) { return *value = (int[]){11, 6, 1}[which], 0; }
int cusolverDnCreate(void) { return 0; }
int cusolverDnDestroy(void) { return 0; }
int cusolverDnSetStream(void) { return 0; }

int cusolverDnXgeqrf_bufferSize(void *handle, void *settings, long m, long n, int type, void *a,
                                long lda, int scale_type, void *scales, int computing,
                                size_t *on_device, size_t *on_host) {
  return *on_device = 48 * MIB, *on_host = 0, 0;
}

int cusolverDnXgeqrf(void *handle, void *settings, long m, long n, int type, void *a, long lda,
                     int scale_type, void *scales, int computing, void *workspace, size_t bytes) {
  char text[64];
  sprintf(text, "geqrf %ld, in %llu MiB", n, bytes / MIB);
  return setenv("STAND_IN_ROUTINE", text, 1);
}

int cusolverDnXpotrf_bufferSize(void *handle, void *settings, int triangle, long n, int type,
                                void *a, long lda, int computing, size_t *on_device,
                                size_t *on_host) {
  return *on_device = MIB, *on_host = 0, 0;
}

int cusolverDnXpotrf(void) { return setenv("STAND_IN_ROUTINE", "potrf", 1); }
