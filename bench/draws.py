"""Seconds in PyTorch and CuPy to draw 2^25 random doubles."""

import cupy as cp
import torch
from timing import report


def main() -> None:
    n = 1 << 25
    report("torch.uniform", lambda: torch.rand(n, dtype=torch.float64, device="cuda"))
    report("torch.normal", lambda: torch.randn(n, dtype=torch.float64, device="cuda"))
    report("cupy.uniform", lambda: cp.random.random(n))
    report("cupy.normal", lambda: cp.random.standard_normal(n))


if __name__ == "__main__":
    main()
