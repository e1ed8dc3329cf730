"""Seconds in CuPy and PyTorch to select, rank and group 2^25 doubles that are on the card."""

import cupy as cp
import torch
from timing import report

GROUPS = 1000


def report_cupy(x: cp.ndarray, positions: cp.ndarray, groups: cp.ndarray) -> None:
    def group_sums() -> cp.ndarray:
        sums = cp.zeros(GROUPS)
        cp.add.at(sums, groups, x)
        return sums

    probabilities = cp.array([0.01, 0.5, 0.99])
    report("cupy.sort", lambda: cp.sort(x))
    report("cupy.order", lambda: cp.argsort(x))
    report("cupy.cumsum", lambda: cp.cumsum(x))
    report("cupy.median", lambda: float(cp.median(x)))
    report("cupy.quantile", lambda: cp.quantile(x, probabilities).get())
    report("cupy.x[x>0]", lambda: x[x > 0])
    report("cupy.x[i]", lambda: x[positions])
    report("cupy.tabulate", lambda: cp.bincount(groups))
    report("cupy.rowsum", group_sums)


def report_torch(x: torch.Tensor, positions: torch.Tensor, groups: torch.Tensor) -> None:
    # PyTorch has no sort that leaves out the positions.
    report("torch.sort", x.sort)
    report("torch.order", lambda: x.argsort(stable=True))
    report("torch.cumsum", lambda: x.cumsum(0))
    report("torch.median", lambda: x.median().item())
    report("torch.x[x>0]", lambda: x[x > 0])
    report("torch.x[i]", lambda: x[positions])
    report("torch.tabulate", groups.bincount)
    report("torch.rowsum", lambda: x.new_zeros(GROUPS).index_add_(0, groups, x))


def main() -> None:
    n = 1 << 25
    indices = (cp.random.randint(0, end, n, dtype=cp.int32) for end in (n, GROUPS))
    arrays = (cp.random.standard_normal(n), *indices)
    report_cupy(*arrays)
    report_torch(*map(torch.from_dlpack, arrays))


if __name__ == "__main__":
    main()
