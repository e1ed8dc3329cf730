"""Seconds in CuPy and PyTorch for everyday work on 2^25 doubles that are on the card."""

from typing import Any

import cupy as cp
import torch
from timing import report


def decay(z: Any, steps: int) -> Any:  # noqa: ANN401
    for _ in range(steps):
        z = 0.99 * z + 0.01
    return z


def report_cupy(x: cp.ndarray, y: cp.ndarray, tall: cp.ndarray, square: cp.ndarray) -> None:
    report("cupy.chain", lambda: float(((x - y) ** 2 * 0.5 + cp.exp(-abs(x))).sum()))
    report("cupy.ifelse", lambda: cp.where(x > 0, x, y))
    report("cupy.var", lambda: float(x.var(ddof=1)), reps=5)
    report("cupy.which.max", lambda: int(x.argmax()))
    report("cupy.rowSums", lambda: tall.sum(axis=1))
    report("cupy.colSums", lambda: tall.sum(axis=0))
    report("cupy.t", lambda: square.T.copy())
    report("cupy.loop", lambda: decay(x[:1_000_000], 1000), reps=5)


def report_torch(
    x: torch.Tensor, y: torch.Tensor, tall: torch.Tensor, square: torch.Tensor
) -> None:
    report("torch.chain", lambda: ((x - y) ** 2 * 0.5 + torch.exp(-x.abs())).sum().item())
    report("torch.ifelse", lambda: torch.where(x > 0, x, y))
    report("torch.var", lambda: x.var().item())
    report("torch.which.max", lambda: x.argmax().item())
    report("torch.rowSums", lambda: tall.sum(dim=1))
    report("torch.colSums", lambda: tall.sum(dim=0))
    report("torch.t", lambda: square.T.contiguous())


def main() -> None:
    x, y = cp.random.standard_normal((2, 1 << 25))
    arrays = (x, y, x.reshape((1 << 20, 32), order="F"), x[: 1 << 24].reshape(4096, 4096))
    report_cupy(*arrays)
    report_torch(*map(torch.from_dlpack, arrays))


if __name__ == "__main__":
    main()
