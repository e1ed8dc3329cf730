"""How the peers are timed, as `call_seconds()` in run.R times cur."""

import statistics
import time
from collections.abc import Callable

import cupy as cp


def report(name: str, call: Callable[[], object], reps: int = 41) -> None:
    """Print the median time of a call, from an idle device to an idle device."""
    times = []
    # A first round warms the card, which slows its clock after a while at full power.
    for _ in range(2 * reps + 1):
        start = time.perf_counter()
        result = call()
        cp.cuda.runtime.deviceSynchronize()
        times.append(time.perf_counter() - start)
        del result
    print(name, statistics.median(times[-reps:]))
