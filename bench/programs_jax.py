"""Seconds under jax.jit for the programs in programs-plain.R, in double and with data on the card.

Each is written as a JAX user would: one traced function, with its loop inside. A name that ends in
".first" is the first call, from arrays on the host and with no compilation cached.
"""

import math
import os
import statistics
import sys
import time
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.special import expit, ndtr
from jax.scipy.stats import norm

Mixture = tuple[Array, Array, Array]
Plate = tuple[Array, Array, Array]


def logistic(x: Array, y: Array) -> object:
    design = jnp.column_stack([jnp.ones(len(x)), x])

    def newton(_: int, beta: Array) -> Array:
        p = expit(design @ beta)
        information = design.T @ (design * (p * (1 - p))[:, None])
        return beta + jnp.linalg.solve(information, design.T @ (y - p))

    return lax.fori_loop(0, 6, newton, jnp.zeros(design.shape[1]))


def kmeans(x: Array) -> object:
    def lloyd(_: int, centres: Array) -> Array:
        nearest = (2 * (x @ centres.T) - (centres**2).sum(axis=1)).argmax(axis=1)
        belongs = (nearest == jnp.arange(8)[:, None]).astype(x.dtype)
        return belongs @ x / belongs.sum(axis=1)[:, None]

    return lax.fori_loop(0, 10, lloyd, x[:8])


def density(x: Array) -> object:
    h = 1.06 * x.std(ddof=1) * len(x) ** -0.2
    return norm.pdf((x - jnp.linspace(-4, 4, 128)[:, None]) / h).mean(axis=1) / h


def mixture(x: Array) -> object:
    def improve(_: int, fit: Mixture) -> Mixture:
        w, mu, sigma = fit
        first = w * norm.pdf(x, mu[0], sigma[0])
        r = first / (first + (1 - w) * norm.pdf(x, mu[1], sigma[1]))
        mu = jnp.stack([jnp.average(x, weights=share) for share in (r, 1 - r)])
        spreads = [jnp.average((x - mu[k]) ** 2, weights=(r, 1 - r)[k]) for k in range(2)]
        return r.mean(), mu, jnp.sqrt(jnp.stack(spreads))

    return lax.fori_loop(0, 15, improve, (0.5, jnp.array([-1.0, 4.0]), jnp.ones(2)))


def risk(z: Array) -> object:
    returns = z @ np.linalg.cholesky(0.0001 * (np.eye(5) + 1)).T
    loss = -(jnp.expm1(returns) @ jnp.array([3.0, 1.0, -2.0, 4.0, 2.0]))
    limit = jnp.quantile(loss, 0.99)
    return limit, loss.mean(where=loss > limit)


def heat(u: Array) -> object:
    def relax(plate: Plate) -> Plate:
        steps, old, _ = plate
        inner = (old[:-2, 1:-1] + old[2:, 1:-1] + old[1:-1, :-2] + old[1:-1, 2:]) / 4
        new = old.at[1:-1, 1:-1].set(inner)
        return steps + 1, new, abs(new - old).max()

    _, u, _ = lax.while_loop(lambda plate: (plate[0] < 30) & (plate[2] >= 1e-9), relax, (0, u, 1.0))
    return u.mean(), u[4, 4]


def sales(shop: Array, price: Array, units: Array) -> object:
    amounts = jnp.where((units > 0) & (price < jnp.quantile(price, 0.999)), price * units, 0)
    totals = jnp.bincount(shop, weights=amounts, length=200)
    return jnp.sort(totals)[::-1][:6], (amounts / totals[shop]).max()


def distance(x: Array) -> object:
    p = ndtr(jnp.sort((x - x.mean()) / x.std(ddof=1)))
    steps = jnp.arange(1, len(p) + 1) / len(p)
    return jnp.maximum(steps - p, p - steps + 1 / len(p)).max()


def seconds(program: Callable[..., object], arguments: tuple[object, ...]) -> float:
    start = time.perf_counter()
    jax.device_get(program(*arguments))
    return time.perf_counter() - start


def measure(size: str) -> None:
    n, random = int(float(size)), np.random.default_rng(1)
    normal = random.standard_normal
    programs: dict[Callable[..., object], tuple[object, ...]] = {
        logistic: (normal((n, 10)), (random.random(n) < 0.4).astype(np.int32)),
        kmeans: (normal((n, 4)),),
        density: (normal(n // 10),),
        mixture: (np.concatenate([normal(n // 2), 3 + 0.5 * normal(n // 2)]),),
        risk: (normal((n, 5)),),
        heat: (random.random((math.isqrt(n), math.isqrt(n))),),
        sales: (random.integers(0, 200, n, np.int32), np.exp(normal(n)), random.poisson(3, n)),
        distance: (random.standard_t(20, n),),
    }
    for program, arguments in programs.items():
        name, traced = f"{size}.{program.__name__}", jax.jit(program)
        print(f"{name}.first", seconds(traced, arguments))
        resident = jax.block_until_ready(jax.device_put(arguments))
        print(name, statistics.median([seconds(traced, resident) for _ in range(15)][-7:]))


if __name__ == "__main__":
    # It would otherwise take most of a card that cur is using too.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax.config.update("jax_enable_x64", True)
    jnp.zeros(1).block_until_ready()
    for size in sys.argv[1:]:
        measure(size)
