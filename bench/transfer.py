"""Seconds a transfer in CuPy, at each size in bytes given, and in PyTorch at 1 GiB."""

import statistics
import sys
import time
from collections.abc import Callable

import cupy as cp
import numpy as np
import torch

GIB = 1 << 30


def report(name: str, size: int, call: Callable[[], object]) -> None:
    """Print the median time of one call, from batches that end with an idle device."""
    batch = max(1, min(1000, (1 << 24) // size))
    times = []
    for _ in range(3 if size > GIB else 4 if size == GIB else 10):
        start = time.perf_counter()
        for _ in range(batch):
            result = call()
        cp.cuda.runtime.deviceSynchronize()
        times.append((time.perf_counter() - start) / batch)
        del result
    print(name, statistics.median(times[1:]))


def measure(size: int) -> None:
    host = np.resize(np.random.default_rng().random(min(size // 8, 65521)), size // 8)
    device = cp.array(host)
    report(f"cupy_up_{size}", size, lambda: device.set(host))
    report(f"cupy_up_new_{size}", size, lambda: cp.array(host, blocking=True))
    report(f"cupy_down_{size}", size, lambda: device.get(out=host))
    report(f"cupy_down_new_{size}", size, device.get)
    if size == GIB:
        tensor = torch.from_numpy(host)
        resident = tensor.cuda()
        report("torch_up", size, lambda: resident.copy_(tensor))
        report("torch_up_new", size, tensor.cuda)
        report("torch_down", size, lambda: tensor.copy_(resident))
        report("torch_down_new", size, resident.cpu)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        measure(int(argument))
