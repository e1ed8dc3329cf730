"""Seconds in CuPy for the programs in programs-plain.R, on as many observations on the card."""

import math
import sys
from collections.abc import Callable
from functools import partial

import cupy as cp
import numpy as np
from cupyx.scipy.special import expit, ndtr
from timing import report


def dnorm(x: cp.ndarray, mean: float = 0.0, sd: float = 1.0) -> cp.ndarray:
    return cp.exp(-0.5 * ((x - mean) / sd) ** 2) / (sd * math.sqrt(2 * math.pi))


def logistic(x: cp.ndarray, y: cp.ndarray) -> object:
    x = cp.column_stack([cp.ones(len(x)), x])
    beta = cp.zeros(x.shape[1])
    for _ in range(6):
        p = expit(x @ beta)
        beta = beta + cp.linalg.solve(x.T @ (x * (p * (1 - p))[:, None]), x.T @ (y - p))
    return beta.get()


def kmeans(x: cp.ndarray) -> object:
    centres = x[:8]
    for _ in range(10):
        nearest = (2 * (x @ centres.T) - (centres**2).sum(axis=1)).argmax(axis=1)
        sums = (nearest == cp.arange(8)[:, None]) @ x
        centres = sums / cp.bincount(nearest, minlength=8)[:, None]
    return centres.get()


def density(x: cp.ndarray) -> object:
    h = 1.06 * float(x.std(ddof=1)) * len(x) ** -0.2
    return (dnorm((x - cp.linspace(-4, 4, 128)[:, None]) / h).mean(axis=1) / h).get()


def mixture(x: cp.ndarray) -> object:
    w, mu, sigma = 0.5, [-1.0, 4.0], [1.0, 1.0]
    for _ in range(15):
        first = w * dnorm(x, mu[0], sigma[0])
        r = first / (first + (1 - w) * dnorm(x, mu[1], sigma[1]))
        w, shares = float(r.mean()), (r, 1 - r)
        mu = [float((x * share).sum() / share.sum()) for share in shares]
        sigma = [
            math.sqrt(float(((x - centre) ** 2 * share).sum() / share.sum()))
            for centre, share in zip(mu, shares, strict=True)
        ]
    return w, mu, sigma


def risk(z: cp.ndarray) -> object:
    returns = z @ cp.asarray(np.linalg.cholesky(0.0001 * (np.eye(5) + 1)).T)
    loss = -(cp.expm1(returns) @ cp.array([3.0, 1.0, -2.0, 4.0, 2.0]))
    limit = cp.quantile(loss, 0.99)
    return float(limit), float(loss[loss > limit].mean())


def heat(u: cp.ndarray) -> object:
    u = u.copy()
    for _ in range(30):
        old = u.copy()
        u[1:-1, 1:-1] = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4
        if abs(u - old).max() < 1e-9:
            break
    return float(u.mean()), float(u[4, 4])


def sales(shop: cp.ndarray, price: cp.ndarray, units: cp.ndarray) -> object:
    kept = (units > 0) & (price < cp.quantile(price, 0.999))
    shop, amounts = shop[kept], price[kept] * units[kept]
    totals = cp.bincount(shop, weights=amounts)
    return cp.sort(totals)[::-1][:6].get(), float((amounts / totals[shop]).max())


def distance(x: cp.ndarray) -> object:
    p = ndtr(cp.sort((x - x.mean()) / x.std(ddof=1)))
    steps = cp.arange(1, len(p) + 1) / len(p)
    return float(cp.maximum(steps - p, p - steps + 1 / len(p)).max())


def measure(size: str) -> None:
    n, random = int(float(size)), cp.random
    normal = random.standard_normal
    programs: dict[Callable[..., object], tuple[cp.ndarray, ...]] = {
        logistic: (normal((n, 10)), (random.random(n) < 0.4).astype(cp.int32)),
        kmeans: (normal((n, 4)),),
        density: (normal(n // 10),),
        mixture: (cp.concatenate([normal(n // 2), 3 + 0.5 * normal(n // 2)]),),
        risk: (normal((n, 5)),),
        heat: (random.random((math.isqrt(n), math.isqrt(n))),),
        sales: (random.randint(0, 200, n), cp.exp(normal(n)), random.poisson(3, n)),
        distance: (random.standard_t(20, n),),
    }
    for program, arguments in programs.items():
        report(f"{size}.{program.__name__}", partial(program, *arguments), reps=7)


if __name__ == "__main__":
    for size in sys.argv[1:]:
        measure(size)
