#!/usr/bin/env python3
"""Print tests/testthat/fixtures/distributions.csv: log densities and log tails from mpmath.

The rows favour huge and tiny parameters and far tails, where R cannot be the judge. Each value is
that at exactly the doubles in its row, which are written in hexadecimal.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

from mpmath import mp, mpf  # type: ignore[import-untyped]

Real = Any  # mpmath ships no types
Values = tuple[Real, Real, Real]  # the log density, the lower tail and the upper tail

SHAPES = [1e-200, 1e-9, 0.3, 1.0, 9.5, 99.0, 101.0, 7.5e5, 3e13, 1e200]
DISTANCES = [-30.0, -4.1, -0.6, 0.01, 1.7, 3.9, 35.0, 1e6]  # in standard deviations


def log_beta(a: Real, b: Real) -> Real:
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def by_fraction(a: Real, b: Real, x: Real) -> Real:
    """The lower tail over x^a (1 - x)^b / B(a, b), by formula 8.17.22 of the DLMF."""
    value, upper, lower = mpf(1), mpf(1), mpf(0)
    for m in itertools.count():
        before = value
        odd = -(a + m) * (a + b + m) / ((a + 2 * m) * (a + 2 * m + 1))
        even = (m + 1) * (b - m - 1) / ((a + 2 * m + 1) * (a + 2 * m + 2))
        for term in (odd * x, even * x):
            lower, upper = 1 / (1 + term * lower), 1 + term / upper
            value *= upper * lower
        # A tiny first shape leaves an upper tail that is as tiny.
        if m > 0 and abs(value / before - 1) < min(a, 1) * mpf("1e-25"):
            break
    return 1 / (a * value)


def by_quadrature(a: Real, b: Real, x: Real, sd: Real) -> Real:
    """The same, where the fraction is slow. `sd` is that of the log odds."""
    digits = mp.dps

    def relative_density(distance: Real) -> Real:
        with mp.workdps(digits):
            shift = -sd * distance
            return mp.exp(a * shift - (a + b) * mp.log1p(x * mp.expm1(shift)))

    with mp.workdps(20):
        return sd * mp.quad(relative_density, [0, 1, 3, 6, 10, 20], method="gauss-legendre")


def beta(x: Real, a: Real, b: Real) -> Values:
    if x > (a + 1) / (a + b + 2):
        log_density, upper, lower = beta(1 - x, b, a)
        return log_density, lower, upper
    log_density = (a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - log_beta(a, b)
    sd = mp.sqrt(1 / a + 1 / b)
    is_central = min(a, b) > 1000 and abs(mp.log(x / (1 - x) * b / a)) < 3 * sd
    ratio = by_quadrature(a, b, x, sd) if is_central else by_fraction(a, b, x)
    lower = mp.exp(log_density) * x * (1 - x) * ratio
    return log_density, lower, 1 - lower


def gamma(x: Real, a: Real, _: Real) -> Values:
    """A gamma is b times a beta, for a b so large that no digit differs."""
    b = (1 + a + x) ** 2 * mpf("1e30")
    log_density, lower, upper = beta(x / b, a, b)
    return log_density - mp.log(b), lower, upper


def student(t: Real, df: Real, _: Real) -> Values:
    half = beta(df / (df + t * t), df / 2, mpf(0.5))[1] / 2
    log_density = -(df + 1) / 2 * mp.log1p(t * t / df) - log_beta(df / 2, 0.5) - mp.log(df) / 2
    return (log_density, half, 1 - half) if t < 0 else (log_density, 1 - half, half)


def poisson(k: Real, mean: Real, _: Real) -> Values:
    log_mass, upper, lower = gamma(mean, k + 1, 0)
    return log_mass, lower, upper


def binomial(k: Real, size: Real, prob: Real) -> Values:
    log_density, upper, lower = beta(prob, k + 1, size - k)
    return log_density + mp.log((1 - prob) / (size - k)), lower, upper


def negative_binomial(k: Real, size: Real, mean: Real) -> Values:
    prob = size / (size + mean)
    log_density, lower, upper = beta(prob, size, k + 1)
    return log_density + mp.log(prob / (size + k)), lower, upper


FAMILIES: dict[str, Callable[[Real, Real, Real], Values]] = {
    "beta": beta, "gamma": gamma, "t": student,
    "pois": poisson, "binom": binomial, "nbinom": negative_binomial,
}


def around(mean: float, sd: float, limit: float = math.inf) -> list[float]:
    points = {mean + z * sd for z in DISTANCES} | {mean / 100, 0.7}
    return sorted(x for x in points if 0 < x < limit)


def counts(mean: float, sd: float, limit: float = 2.0**53) -> list[float]:
    return sorted({float(math.floor(x)) for x in around(mean, sd, limit)})


def cases() -> Iterator[tuple[str, list[float], float, float]]:
    """Each family's points, for each pair of its parameters."""
    for a in SHAPES:
        yield "gamma", around(a, math.sqrt(a)), a, 0.0
        yield "t", [-1e200, -37.0, -0.3, 1e-9, 1.8, 5e4], a, 0.0
        yield "pois", counts(a, math.sqrt(a)), a, 0.0
    for a, b in itertools.combinations(SHAPES[::2] + [1e200], 2):
        mean = a / (a + b)
        yield "beta", around(mean, math.sqrt(mean) / math.sqrt(a + b + 1), 1), a, b
    for size, prob in itertools.product([1813.0, 1e9, 4e15], [1e-9, 0.3, 0.999]):
        yield "binom", counts(size * prob, math.sqrt(size * prob * (1 - prob)), size), size, prob
    for size, mean in itertools.product([1e-9, 7.5e5, 8e16], [2.0, 1e10]):
        yield "nbinom", counts(mean, math.sqrt(mean + mean * mean / size)), size, mean


def main() -> None:
    print("family,x,a,b,log_density,log_lower,log_upper")
    for family, points, a, b in cases():
        for x in points:
            mp.dps = 80 + 3 * int(sum(abs(math.log10(abs(v))) for v in (x, a, b) if v))
            log_density, lower, upper = FAMILIES[family](mpf(x), mpf(a), mpf(b))
            sides = [(lower, upper), (upper, lower)]
            tails = [mp.log(p) if p < q else mp.log1p(-q) for p, q in sides]
            numbers = [x, a, b, *map(float, [log_density, *tails])]
            print(family, *(number.hex() for number in numbers), sep=",")


if __name__ == "__main__":
    main()
