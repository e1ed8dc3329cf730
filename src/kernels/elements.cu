// Kernels that move and convert elements, one thread an element.

typedef long long int64;

__device__ int64 element_index() { return blockIdx.x * (int64)blockDim.x + threadIdx.x; }

__device__ void move(char *to, int64 to_index, const char *from, int64 from_index, int64 size) {
  if (size == 8) ((int64 *)to)[to_index] = ((const int64 *)from)[from_index];
  else if (size == 4) ((int *)to)[to_index] = ((const int *)from)[from_index];
  else to[to_index] = from[from_index];
}

// packed <- whole[positions], counted from 1, for elements of `size` bytes.
struct Gather { int64 n, size; const int64 *positions; const char *whole; char *packed; };

extern "C" __global__ void gather(Gather p) {
  int64 i = element_index();
  if (i < p.n) move(p.packed, i, p.whole, p.positions[i] - 1, p.size);
}

// whole[positions] <- packed. Null `positions` are 1 to n, and a `step` of 0 repeats one value.
struct Scatter { int64 n, size; const int64 *positions; char *whole; const char *packed; int64 step; };

extern "C" __global__ void scatter(Scatter p) {
  int64 i = element_index();
  if (i < p.n) move(p.whole, p.positions ? p.positions[i] - 1 : i, p.packed, i * p.step, p.size);
}

// The order of `Type` in element.rs, whose rules for NA these follow.
enum Type { INT, FLOAT, DOUBLE, INT64, LOGICAL, RAW };
constexpr int NA_INT = -2147483647 - 1;
constexpr int64 NA_INT64 = -9223372036854775807LL - 1;

__device__ double widen(const void *data, int64 i, int64 type) {
  const double na = __hiloint2double(0x7FF00000, 1954);
  switch (type) {
    case FLOAT: {
      float value = ((const float *)data)[i];
      return (__float_as_int(value) & 0x7FBFFFFF) == (0x7F800000 | 1954) ? na : value;
    }
    case DOUBLE: return ((const double *)data)[i];
    case INT64: return ((const int64 *)data)[i] == NA_INT64 ? na : ((const int64 *)data)[i];
    case RAW: return ((const unsigned char *)data)[i];
    default: return ((const int *)data)[i] == NA_INT ? na : ((const int *)data)[i];
  }
}

__device__ void narrow(void *data, int64 i, int64 type, double value) {
  const bool nan = value != value;
  switch (type) {
    case INT: ((int *)data)[i] = nan ? NA_INT : (int)value; break;
    case FLOAT:
      ((int *)data)[i] = nan && __double2loint(value) == 1954 ? 0x7FC00000 | 1954 : __float_as_int(value);
      break;
    case DOUBLE: ((double *)data)[i] = value; break;
    case INT64: ((int64 *)data)[i] = nan ? NA_INT64 : (int64)value; break;
    case LOGICAL: ((int *)data)[i] = nan ? NA_INT : value != 0; break;
    default: ((unsigned char *)data)[i] = value;
  }
}

struct Convert { int64 n, from; const void *source; int64 to; void *out; };

extern "C" __global__ void convert(Convert p) {
  int64 i = element_index();
  if (i < p.n) narrow(p.out, i, p.to, widen(p.source, i, p.from));
}

// Adds `times` to each count: the work in each node of bench_graph().
struct Increment { int64 *data; int64 n, times; };

extern "C" __global__ void increment(Increment p) {
  int64 i = element_index();
  if (i < p.n) p.data[i] += p.times;
}
