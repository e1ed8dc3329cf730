"""What cur's Black-Scholes is held against. Prints seconds for 2^25 options, as `name value`."""

import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy as cp
import torch

N = 1 << 25
RANGES = ((5, 30), (1, 100), (0.25, 10))  # spot, strike, time
LAUNCHES = 20

# The memory floor: reads three columns and writes two, 16 bytes at a time.
TRAFFIC = """
struct alignas(16) Pack { T row[16 / sizeof(T)]; };
extern "C" __global__ void traffic(const Pack* a, const Pack* b, const Pack* c, Pack* x, Pack* y) {
  size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
  Pack first = a[i], second = b[i], third = c[i];
  for (int j = 0; j < 16 / sizeof(T); j++) {
    second.row[j] += first.row[j];
    third.row[j] += first.row[j];
  }
  x[i] = second;
  y[i] = third;
}
"""

FUSED = cp.ElementwiseKernel(
    "T spot, T strike, T time",
    "T call, T put",
    """
    T s = T(0.3) * sqrt(time), d1 = (log(spot / strike) + T(0.065) * time) / s;
    T cash = strike * exp(T(-0.02) * time);
    call = spot * normcdf(d1) - cash * normcdf(d1 - s);
    put = call - spot + cash;
    """,
    "black_scholes",
)


def textbook(spot: torch.Tensor, strike: torch.Tensor, years: torch.Tensor) -> tuple[Any, Any]:
    s = 0.3 * years.sqrt()
    d1 = ((spot / strike).log() + 0.065 * years) / s
    cash = strike * (-0.02 * years).exp()
    call = spot * torch.special.ndtr(d1) - cash * torch.special.ndtr(d1 - s)
    return call, call - spot + cash


def host_to_host(columns: list[Any]) -> list[Any]:
    return [prices.get() for prices in FUSED(*map(cp.array, columns))]


def report(name: str, work: Callable[[], object], calls: int = LAUNCHES) -> None:
    samples = []
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(calls):
            result = work()
        cp.cuda.runtime.deviceSynchronize()
        samples.append((time.perf_counter() - start) / calls)
        del result
    print(name, statistics.median(samples[1:]))  # the first warms up


def main() -> None:
    # Starting a pool of compilers takes longer than the one kernel does.
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    compiled = torch.compile(textbook, dynamic=False)
    for name, dtype in (("float", cp.float32), ("double", cp.float64)):
        columns = [cp.random.uniform(low, high, N).astype(dtype) for low, high in RANGES]
        arrays = (*columns, cp.empty(N, dtype), cp.empty(N, dtype))
        traffic = cp.RawKernel(f"typedef {name} T;{TRAFFIC}", "traffic")
        report(f"floor_{name}", partial(traffic, (columns[0].nbytes // 4096,), (256,), arrays))
        report(f"torch_{name}", partial(compiled, *map(torch.from_dlpack, columns)))
    report("cupy_host_to_host", partial(host_to_host, [x.get() for x in columns]), calls=1)


if __name__ == "__main__":
    main()
