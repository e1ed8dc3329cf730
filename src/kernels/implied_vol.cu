// Implied volatility. Launch blocks of 256 threads, with one thread for each row.
#include "option_implied.cuh"

// The kernel's one parameter. Every field is 8 bytes, and an Input is three of them.
struct Inversion {
  long long n;
  Input<double> spot, strike, time, rate, dividend, price;
  Input<int> type;                 // the codes of a factor
  unsigned long long calls, puts;  // bit k is set if code k means a call, or a put
  unsigned long long* failures;    // if not null, counts the three statuses that follow OK
  double* vol;
  int* status;  // may be null
};

extern "C" __global__ void __launch_bounds__(256, 4) implied_vol_f64(Inversion p) {
  long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= p.n) return;
  Contract<double> c = {p.spot[i], p.strike[i], p.time[i], p.rate[i], p.dividend[i]};
  double price = p.price[i];
  unsigned code = p.type.address || !is_nan(p.type.value) ? p.type[i] : 0;
  unsigned long long bit = code < 64 ? 1ull << code : 0;
  bool typed = bit & (p.calls | p.puts);
  Solution solution = typed ? implied(c, price, bit & p.calls) : no_solution(MISSING);
  p.vol[i] = solution.vol;
  if (p.status) p.status[i] = solution.status;
  if (solution.status > OK && p.failures) {
    atomicAdd(&p.failures[solution.status - BELOW_INTRINSIC], 1ull);
  }
}
