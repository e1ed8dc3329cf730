"""CuPy's side of kernels.R: seconds to launch a RawKernel, compile one, and load one from disk."""

import os
import random
import statistics
import tempfile
import time

import cupy

SOURCE = """
extern "C" __global__ void scale(float* x, float a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = a * x[i] + %d;
}"""
LAUNCHES = 20_000


def launch_seconds() -> float:
    scale = cupy.RawKernel(SOURCE % 0, "scale")
    x = cupy.zeros(1024, dtype=cupy.float32)
    # Converted once, outside the loop, which is CuPy at its quickest.
    a, n = cupy.float32(1), cupy.int32(1024)
    samples = []
    for _ in range(8):
        start = time.perf_counter()
        for _ in range(LAUNCHES):
            scale((4,), (256,), (x, a, n))
        cupy.cuda.Device().synchronize()
        samples.append((time.perf_counter() - start) / LAUNCHES)
    return statistics.median(samples[1:])


def ready_seconds(constants: list[int]) -> float:
    samples = []
    for constant in constants:
        cupy.clear_memo()
        start = time.perf_counter()
        cupy.RawKernel(SOURCE % constant, "scale").compile()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["CUPY_CACHE_DIR"] = cache
        constants = random.sample(range(10**7), 9)
        print("launch", launch_seconds())
        print("compile", ready_seconds(constants))
        print("disk", ready_seconds(constants))


if __name__ == "__main__":
    main()
