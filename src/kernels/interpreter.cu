// Runs a fused kernel that has not been compiled yet, a step at a time. It has the loops and the
// functions of the compiled kernel, and neither fuses a product into a sum, so the bits are the same.
// src/rust/ops/vector/interpreter.rs writes its programs. The CPU device's is built with the package.
//
// nvrtc: --fmad=false
#ifndef __CUDACC_RTC__
static thread_local struct { unsigned x; } threadIdx, blockIdx, gridDim;
#endif

#define CUR_REAL double
#define CUR_FIRST_NAN_WINS
#include <cur/r/distributions.cuh>
#include <cur/r/group-sums.cuh>
#include <cur/r/margins.cuh>
#include <cur/r/math.cuh>
#include <cur/r/modulo.cuh>

#include "chosen-method.cuh"
#include "operations.cuh"

using namespace cur;
using namespace cur::r;

namespace interpreter {

constexpr int MOST_WORDS = 488, MOST_SLOTS = 48, MOST_RESULTS = 8;

// The CPU decodes each instruction once for this many neighbours.
#ifdef __CUDA_ARCH__
constexpr int BATCH = 1;
#else
constexpr int BATCH = 64;
#endif

// Each is a word of bytes: its code, a detail, the slot that it fills, and the slots that it reads.
// The words of its arguments follow it.
enum Code { END, LOAD, CONSTANT, SEQUENCE, PRODUCT, VIEW, BLOCK, AFTER, CHOOSE, CAST, WATCH, OUTPUT, APPLY };
enum Type { LOGICAL, INTEGER, DOUBLE };
enum Ending { STORE, REDUCE, MARGIN, GROUPS };

union Word {
  long long whole;
  double number;
  void* address;
};

struct ByMargin {
  margin layout;
  void* out;
  long long type;
};

struct Job {
  long long n, ending;
  // A byte for each result: its slot, and its method or statistic.
  long long results, slots, kinds;
  union {
    summary* summaries;
    ByMargin by_margin;
    grouping by_group;
  };
  long long length;
  long long words[MOST_WORDS];
};

CUR_INLINE double number_of(real x) { return x.value; }
CUR_INLINE double number_of(logical x) { return widen(x.value); }

// Slot 0 has the element's own index.
struct Machine {
  Word slots[MOST_SLOTS][BATCH];
  long long first, end;
};

#define EACH for (int k = 0; k < (BATCH == 1 ? 1 : count); k++)
#define IN(place) m.slots[byte_of(word, 3 + place)][k]

CUR_INLINE void apply(Machine& m, long long word, int count) {
  Word* out = m.slots[byte_of(word, 2)];
#define CASE(code, name, operands, value)                                               \
  case code:                                                                            \
    EACH {                                                                              \
      const real a = IN(0).number, b = IN(1).number, c = IN(2).number;                  \
      const real d = IN(3).number, e = IN(4).number;                                    \
      out[k].number = number_of(value);                                                 \
    }                                                                                   \
    return;
  switch (byte_of(word, 1)) { CUR_OPERATIONS(CASE) }
#undef CASE
}

// The place of `index` along an axis. All but the last have an extent among their arguments.
CUR_INLINE long long place_along(long long& index, const Word*& next, bool is_last) {
  if (is_last) return index;
  next += 2;
  return split(index, next[-2].whole, next[-1].whole);
}

// As `raise_flag` in <cur/r/fused.cuh>, for any flag.
CUR_INLINE void raise_any_flag(long long address, long long round) {
  if (address == 0) return;
#ifdef __CUDA_ARCH__
  static volatile long long last[256];
  if (last[address & 255] == round) return;
  last[address & 255] = round;
#endif
  *reinterpret_cast<volatile unsigned char*>(address) = 1;
}

// Computes `count` elements from `first` on. Each step is as src/rust/ops/vector/emit.rs writes it.
CUR_ONE_COPY void run(Machine& m, const Word* next, long long first, int count) {
  EACH m.slots[0][k].whole = first + k;
  for (;;) {
    const long long word = next++->whole;
    const unsigned detail = byte_of(word, 1);
    const Word* given = next;
    Word* out = m.slots[byte_of(word, 2)];
    switch (byte_of(word, 0)) {
      case END: return;
      case LOAD:
        if (detail == DOUBLE) {
          EACH out[k].number = static_cast<const double*>(given->address)[IN(0).whole];
        } else {
          EACH out[k].number = widen(static_cast<const int*>(given->address)[IN(0).whole]);
        }
        next++;
        break;
      case CONSTANT:
        EACH out[k] = *given;
        next++;
        break;
      case SEQUENCE:
        EACH out[k].number = given[0].number + given[1].number * IN(0).whole;
        next += 2;
        break;
      case PRODUCT:
        EACH {
          long long column = IN(0).whole;
          const long long row = split(column, given[0].whole, given[1].whole);
          const double* left = static_cast<const double*>(given[2].address) + row * given[3].whole;
          const double* right = static_cast<const double*>(given[5].address) + column * given[6].whole;
          out[k].number = inner_product<0>(left, given[4].whole, right, given[7].whole, detail);
        }
        next += 8;
        break;
      case VIEW:
        EACH {
          long long index = IN(0).whole, position = given->whole;
          next = given + 1;
#pragma unroll 1
          for (unsigned axis = 1; axis <= detail; axis++) {
            const long long at = place_along(index, next, axis == detail);
            position += at * next++->whole;
          }
          out[k].whole = position;
        }
        break;
      case BLOCK:
        EACH {
          long long index = IN(0).whole, position = 0, stride = 1;
          bool is_inside = true;
          next = given;
#pragma unroll 1
          for (unsigned axis = 1; axis <= detail; axis++, next += 2) {
            const long long along = place_along(index, next, axis == detail), at = along - next[0].whole;
            is_inside &= at >= 0 && at < next[1].whole;
            position += at * stride;
            stride *= next[1].whole;
          }
          out[k].whole = is_inside ? position : 0;
          IN(1).whole = is_inside;
        }
        break;
      case AFTER:
        EACH out[k].whole = IN(0).whole < given->whole ? 0 : IN(0).whole - given->whole;
        next++;
        break;
      case CHOOSE:
        EACH out[k] = IN(0).whole ? IN(1) : IN(2);
        break;
      case CAST:
        EACH {
          const real x = out[k].number;
          out[k].number = widen(detail == LOGICAL ? as_logical(x).value : as_integer(x).value);
        }
        break;
      case WATCH:
        EACH {
          bool is_lost = missing(real(out[k].number));
#pragma unroll 1
          for (unsigned place = 0; is_lost && place < detail; place++) is_lost = !missing(real(IN(place).number));
          if (is_lost) raise_any_flag(given[0].whole, given[1].whole);
        }
        next += 2;
        break;
      case OUTPUT:
        if (detail == DOUBLE) {
          EACH static_cast<double*>(given->address)[first + k] = out[k].number;
        } else {
          EACH static_cast<int*>(given->address)[first + k] = narrow<int>(out[k].number);
        }
        next++;
        break;
      default: apply(m, word, count);
    }
  }
}

// A compiled kernel's `load` and `compute`, in one.
struct Evaluator {
  Machine& machine;
  const Word* program;
  long long n, slots;

  struct Results {
    struct {
      const Word* first;
      long long slots;
      CUR_INLINE double operator[](int result) const { return first[byte_of(slots, result) * BATCH].number; }
    } item;
  };

  CUR_INLINE Results operator()(long long i) const {
    if (BATCH == 1 || i < machine.first || i >= machine.end) {
      machine.first = i;
      machine.end = i + BATCH < n ? i + BATCH : n;
      run(machine, program, i, machine.end - i);
    }
    return {{&machine.slots[0][i - machine.first], slots}};
  }
};

template <bool IsGrouped>
CUR_INLINE void interpret(const Job& job, const Word* program) {
  Machine machine;
  machine.first = machine.end = 0;
  const auto load = [](long long i) { return i; };
  Evaluator compute = {machine, program, job.n, job.slots};
  if constexpr (IsGrouped) {
    sum_groups<1>(job.by_group, load, compute);
  } else if (job.ending == MARGIN) {
    const chosen_statistic statistic = {byte_of(job.kinds, 0)};
    const auto by = job.by_margin;
    summarise_margin<1>(statistic.method(), by.layout, load, compute, [=](long long result, const summary& total) {
      const double value = margin_value<double>(statistic, total, by.layout);
      if (by.type == DOUBLE) static_cast<double*>(by.out)[result] = value;
      else static_cast<int*>(by.out)[result] = value == value ? static_cast<int>(value) : na_value<int>();
    });
  } else {
    // To store is to reduce no results.
    reduce<1>(chosen_methods<MOST_RESULTS>{job.results, job.kinds}, job.n, load, compute, job.summaries);
  }
}

}  // namespace interpreter

using namespace interpreter;

#ifdef __CUDACC_RTC__

// A function cannot be given the address of a parameter, so the program goes to shared memory.
#define KERNEL(name, is_grouped)                                                   \
  extern "C" __global__ void __launch_bounds__(256, 4) name(const Job job) {       \
    __shared__ Word program[MOST_WORDS];                                           \
    for (int k = threadIdx.x; k < job.length; k += 256) program[k].whole = job.words[k]; \
    __syncthreads();                                                               \
    interpret<is_grouped>(job, program);                                           \
  }

KERNEL(interpret_steps, false)
KERNEL(interpret_groups, true)

#else

extern "C" void cur_interpret(const void* fields, unsigned block, unsigned blocks) {
  const Job& job = *static_cast<const Job*>(fields);
  const Word* program = reinterpret_cast<const Word*>(job.words);
  blockIdx.x = block, gridDim.x = blocks;
  job.ending == GROUPS ? interpret<true>(job, program) : interpret<false>(job, program);
}

#endif
