/* Modules. Their code is ignored: a few kernels are known by name, and no other can be launched. */
#include "driver.h"

/* PTX must be no newer than the driver or the card. */
static int check_ptx(const char *text) {
  const char *header = strstr(text, "\n.version ");
  int major, minor, arch, driver;
  if (!header || sscanf(header, " .version %d.%d .target sm_%d", &major, &minor, &arch) != 3) {
    return SUCCESS;
  }
  cuDriverGetVersion(&driver);
  if ((major + 4) * 1000 + minor * 10 > driver) return UNSUPPORTED_PTX_VERSION;
  return arch > card_arch() ? INVALID_PTX : SUCCESS;
}

int cuModuleLoadData(Kernel **module, const void *image) {
  ENTER();
  if (!image) return INVALID_VALUE;
  int status = check_ptx(image);
  if (status != SUCCESS) return status;
  const char *bound = strstr(image, "\n.minnctapersm ");
  char blocks[8];
  if (bound && sscanf(bound, " .minnctapersm %7s", blocks)) setenv("STAND_IN_BLOCKS", blocks, 1);
  *module = calloc(1, sizeof **module);
  (*module)->context = current();
  return SUCCESS;
}

/* Nothing is compiled: the image is the text that was added, which must outlast the state. These run
 * on a thread beside R's, so they must not add to the environment. */
typedef struct {
  void *text;
  size_t bytes;
} Link;

int cuLinkCreate_v2(unsigned count, void *options, void **values, Link **state) {
  *state = calloc(1, sizeof **state);
  return SUCCESS;
}

int cuLinkAddData_v2(Link *state, int kind, void *data, size_t bytes, const char *name,
                     unsigned count, void *options, void **values) {
  *state = (Link){data, bytes};
  return check_ptx(data);
}

int cuLinkComplete(Link *state, void **image, size_t *bytes) {
  *image = state->text, *bytes = state->bytes;
  return SUCCESS;
}

int cuLinkDestroy(Link *state) {
  free(state);
  return SUCCESS;
}

int cuModuleUnload(Kernel *module) {
  if (module->variable) cuMemFree_v2(module->variable);
  ENTER();
  finish_all_streams();
  for (Kernel *next; module; module = next) {
    next = module->next;
    free(module);
  }
  return SUCCESS;
}

int cuModuleGetFunction(Kernel **kernel, Kernel *module, const char *name) {
  ENTER();
  *kernel = malloc(sizeof **kernel);
  **kernel = *module;
  snprintf((*kernel)->name, sizeof module->name, "%s", name);
  module->next = *kernel;
  return SUCCESS;
}

/* Whatever its name, the variable is two doubles. */
int cuModuleGetGlobal_v2(Address *address, size_t *bytes, Kernel *module) {
  *bytes = 2 * sizeof(double);
  int status = module->variable ? SUCCESS : cuMemAlloc_v2(&module->variable, *bytes);
  *address = module->variable;
  return status;
}

int cuFuncGetAttribute(int *value, int attribute) {
  enum { MAX_THREADS = 0, REGISTERS = 4 };
  *value = attribute == MAX_THREADS ? 1024 : attribute == REGISTERS ? 16 : 0;
  return SUCCESS;
}

int cuFuncSetAttribute(void) { return SUCCESS; }

int cuOccupancyMaxPotentialBlockSize(int *grid, int *block) {
  *grid = 4;
  *block = 256;
  return SUCCESS;
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks) {
  *blocks = BLOCKS_PER_MULTIPROCESSOR;
  return SUCCESS;
}

/* A built-in's name goes on with its type. */
static int is(const Kernel *kernel, const char *name) {
  return strncmp(kernel->name, name, strlen(name)) == 0;
}

static int is_named_by(const Kernel *kernel, const char *variable) {
  const char *name = getenv(variable);
  return name && is(kernel, name);
}

int read_arguments(const Kernel *kernel, void **arguments, uint64_t words[KERNEL_WORDS]) {
  if (is(kernel, "gather") || is(kernel, "increment")) {
    memcpy(words, arguments[0], (is(kernel, "gather") ? 6 : 3) * sizeof *words);
  } else if (is(kernel, "uniform_double")) {
    memcpy(words, arguments[0], 5 * sizeof *words);
  } else if (is(kernel, "twice")) {
    for (int i = 0; i < 4; i++) memcpy(&words[i], arguments[i], sizeof *words);
  } else if (!is_named_by(kernel, "STAND_IN_EMPTY")) {
    return NOT_SUPPORTED;
  }
  return SUCCESS;
}

/* The built-in behind x[positions], for an int or double x and positions in R that lie within it. */
static int gather(const Context *context, size_t size, const uint64_t *words) {
  size_t n = words[0];
  const double *positions = (double *)resolve(words[1], n * sizeof *positions, context);
  char *packed = resolve(words[5], n * size, context);
  if (!positions || !packed) return ILLEGAL_ADDRESS;
  for (size_t i = 0; i < n; i++) {
    const char *element = resolve(words[2] + ((size_t)positions[i] - 1) * size, size, context);
    if (!element) return ILLEGAL_ADDRESS;
    memcpy(packed + i * size, element, size);
  }
  return SUCCESS;
}

/* The built-in behind bench_graph(). */
static int increment(const Context *context, const uint64_t *words) {
  int64_t *counts = (int64_t *)resolve(words[0], words[1] * sizeof *counts, context);
  if (!counts) return ILLEGAL_ADDRESS;
  for (size_t i = 0; i < words[1]; i++) counts[i] += words[2];
  return SUCCESS;
}

/* twice(long long n, long long offset, const double *x, double *out), for the tests. */
static int twice(const Context *context, const uint64_t *words) {
  const double *x = (double *)resolve(words[2], words[0] * sizeof *x, context);
  double *out = (double *)resolve(words[3], words[0] * sizeof *out, context);
  if (!x || !out) return ILLEGAL_ADDRESS;
  for (size_t i = 0; i < words[0]; i++) out[i] = 2 * x[i];
  return SUCCESS;
}

/* In place of the built-in behind cuda_runif(): every element is the key. */
static int show_key(const Context *context, const uint64_t *words) {
  double *out = (double *)resolve(words[4], words[0] * sizeof *out, context);
  if (!out) return ILLEGAL_ADDRESS;
  for (size_t i = 0; i < words[0]; i++) out[i] = words[1];
  return SUCCESS;
}

int run_kernel(const Kernel *kernel, const uint64_t words[KERNEL_WORDS]) {
  if (is_named_by(kernel, "STAND_IN_FAULTY")) return ILLEGAL_ADDRESS;
  if (is_named_by(kernel, "STAND_IN_EMPTY")) return SUCCESS;
  if (is(kernel, "gather")) return gather(kernel->context, is(kernel, "gather_double") ? 8 : 4, words);
  if (is(kernel, "uniform_double")) return show_key(kernel->context, words);
  return (is(kernel, "increment") ? increment : twice)(kernel->context, words);
}
