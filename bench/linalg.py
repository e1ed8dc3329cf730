"""Seconds in CuPy and PyTorch for factorisations, transforms and distances on the card."""

from functools import partial
from typing import Any

import cupy as cp
import cupyx.scipy.sparse
import torch
from timing import report

SIDE = 4096
ROWS = 1 << 20


def report_work(peer: str, module: Any, data: dict[str, Any]) -> None:  # noqa: ANN401
    linalg = module.linalg
    work = {
        "chol(spd)": (partial(linalg.cholesky, data["spd"]), 15),
        "solve(a,b)": (partial(linalg.solve, data["a"], data["b"]), 7),
        "solve(a)": (partial(linalg.inv, data["a"]), 7),
        "eigen(spd)": (partial(linalg.eigh, data["spd"]), 3),
        "svd(a)": (partial(linalg.svd, data["a"]), 1),
        "qr(tall)": (partial(linalg.qr, data["tall"], mode="r"), 7),
        "svd(tall)": (partial(linalg.svd, data["tall"], full_matrices=False), 7),
        "lm.fit(tall,y)": (partial(linalg.lstsq, data["tall"], data["y"]), 7),
        "fft(signal)": (partial(module.fft.fft, data["signal"]), 15),
        "fft(a)": (partial(module.fft.fft2, data["a"]), 15),
    }
    for name, (call, reps) in work.items():
        report(f"{peer}.{name}", call, reps)


def main() -> None:
    normal = cp.random.standard_normal
    square = normal((SIDE, SIDE))
    data = {
        "a": square,
        "spd": square.T @ square / SIDE + cp.eye(SIDE),
        "b": normal(SIDE),
        "tall": normal((ROWS, 64)),
        "y": normal((ROWS, 1)),
        "signal": normal(1 << 25) + 0j,
    }
    report_work("cupy", cp, data)
    report_work("torch", torch, {name: torch.from_dlpack(x) for name, x in data.items()})
    report("torch.dist", partial(torch.pdist, torch.from_dlpack(normal((20000, 50)))), 2)
    rows, columns = cp.random.randint(0, 1 << 21, (2, 1 << 25))
    shape = (1 << 21, 1 << 21)
    links = cupyx.scipy.sparse.csr_matrix((cp.ones(1 << 25), (rows, columns)), shape=shape)
    ranks = cp.ones(1 << 21)
    report("cupy.sparse", lambda: links @ ranks, 15)


if __name__ == "__main__":
    main()
