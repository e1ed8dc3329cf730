/* A cuBLAS that computes nothing. It has the major version STAND_IN_CUBLAS (12), and making a handle
 * returns STAND_IN_CUBLAS_STATUS. It reports back by setting STAND_IN_HANDLES to how many are open,
 * and STAND_IN_PRODUCT to the last product's arguments. */
#include "node.h"

static int handles;
static size_t workspace_bytes;

static int count_handles(int change) {
  char text[16];
  sprintf(text, "%d", handles += change);
  return setenv("STAND_IN_HANDLES", text, 1);
}

int cublasGetProperty(int which, int *value) {
  *value = which == 0 ? setting("STAND_IN_CUBLAS", 12) : 4;
  return 0;
}

int cublasCreate_v2(void) {
  int status = setting("STAND_IN_CUBLAS_STATUS", 0);
  return status ? status : count_handles(1);
}

int cublasDestroy_v2(void) { return count_handles(-1); }

/* As the real one does, this forgets the workspace. */
int cublasSetStream_v2(void) { return workspace_bytes = 0; }

int cublasSetWorkspace_v2(void *handle, void *workspace, size_t bytes) {
  workspace_bytes = bytes;
  return 0;
}

int cublasDgemm_v2(void *handle, int turn_a, int turn_b, int m, int n, int k, void *alpha, void *a,
                   int lda, void *b, int ldb, void *beta, void *c, int ldc) {
  char text[128];
  sprintf(text, "%c%c %d %d %d, leading %d %d %d, in %llu MiB", "NT"[turn_a], "NT"[turn_b], m, n, k,
          lda, ldb, ldc, workspace_bytes / MIB);
  return setenv("STAND_IN_PRODUCT", text, 1);
}

int cublasSgemm_v2(void) { return 0; }
