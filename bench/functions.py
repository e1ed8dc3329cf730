"""Seconds in CuPy: the formula of inst/examples/black-scholes.R on 2^25 options, and a tiny sum."""

import statistics
import time
from collections.abc import Callable

import cupy as cp

CND = """
template <class T> __device__ T cnd(T d) {
  const T k = 1 / (1 + T(0.2316419) * fabs(d));
  const T late = T(1.781477937) + k * (T(-1.821255978) + k * T(1.330274429));
  const T series = k * (T(0.31938153) + k * (T(-0.356563782) + k * late));
  const T tail = T(0.3989422804014327) * exp(T(-0.5) * d * d) * series;
  return d > 0 ? 1 - tail : tail;
}"""
FORMULA = """
const T spread = vol * sqrt(t), d1 = (log(s / x) + (rate + T(0.5) * vol * vol) * t) / spread;
const T first = cnd(d1), second = cnd(d1 - spread), discounted = x * exp(-rate * t);
call = s * first - discounted * second;
put = discounted * (1 - second) - s * (1 - first);"""


def report(name: str, batch: int, call: Callable[[], object]) -> None:
    """Print the median time of one call, from batches that end with an idle device."""
    times = []
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(batch):
            call()
        cp.cuda.runtime.deviceSynchronize()
        times.append((time.perf_counter() - start) / batch)
    print(name, statistics.median(times[1:]))


def report_formula(name: str, dtype: str) -> None:
    price = cp.ElementwiseKernel(
        "T s, T x, T t, T rate, T vol", "T call, T put", FORMULA, "price", preamble=CND
    )
    ranges = ((5, 30), (1, 100), (0.25, 10))
    inputs = [cp.random.uniform(low, high, 1 << 25, dtype=dtype) for low, high in ranges]
    report(name, 100, lambda: price(*inputs, 0.02, 0.3))


def main() -> None:
    report_formula("double", "float64")
    report_formula("float", "float32")
    x, y = cp.ones(8), cp.ones(8)
    report("add", 20000, lambda: x + y)


if __name__ == "__main__":
    main()
