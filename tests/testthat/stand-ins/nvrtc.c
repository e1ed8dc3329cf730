/* An NVRTC that loads, and then writes nothing. Compiling returns STAND_IN_NVRTC_STATUS. */
#include "node.h"

int nvrtcVersion(int *major, int *minor) {
  *major = 12;
  *minor = 0;
  return 0;
}

int nvrtcCompileProgram(void) { return setting("STAND_IN_NVRTC_STATUS", 0); }

/* These leave each size at 0, and each pointer null. */
int nvrtcCreateProgram(void) { return 0; }
int nvrtcDestroyProgram(void) { return 0; }
int nvrtcAddNameExpression(void) { return 0; }
int nvrtcGetLoweredName(void) { return 0; }
int nvrtcGetProgramLogSize(void) { return 0; }
int nvrtcGetPTXSize(void) { return 0; }
int nvrtcGetCUBINSize(void) { return 0; }
