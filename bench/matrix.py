"""Seconds in CuPy and PyTorch for products of doubles that are on the card."""

from typing import Any

import cupy as cp
import torch
from timing import report


def report_products(peer: str, tall: Any, weights: Any, square: Any) -> None:  # noqa: ANN401
    report(f"{peer}.m%*%b", lambda: tall @ weights)
    report(f"{peer}.crossprod", lambda: tall.T @ tall)
    report(f"{peer}.s%*%s", lambda: square @ square)


def main() -> None:
    x = cp.random.standard_normal(1 << 25)
    arrays = (x.reshape((1 << 20, 32), order="F"), x[:32], x[: 1 << 24].reshape(4096, 4096))
    report_products("cupy", *arrays)
    report_products("torch", *map(torch.from_dlpack, arrays))


if __name__ == "__main__":
    main()
