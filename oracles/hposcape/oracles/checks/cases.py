"""The landscapes that the checks use, the smallest first so that a failure is easy to read."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import numpy as np

from hposcape.oracles.checks.subject import TESTS, Case, Subject
from hposcape.oracles.families import FAMILIES, ShapeError, pure_noise, separable, wells
from hposcape.oracles.grids import generator
from hposcape.oracles.oracle import Oracle
from hposcape.scenarios import Landscape
from hposcape.scenarios.support import Bools

_EXACT_SHAPES = ("3", "7u", "3x3", "4cx3", "5ux3l", "4lx1x5c", "3x3cx2x3u")
_RANDOM_SHAPES = ("5", "6l", "3x3", "4cx3", "4ux3", "3x1x4cx2l", "2x3ux3")


def known_oracles(seed: int) -> Iterator[tuple[Oracle, str]]:
    """Yield every family on every small shape that has room for it, with the call that builds it."""
    for k, (shape, (name, family)) in enumerate(product(_EXACT_SHAPES, FAMILIES.items()), 1000 * seed):
        with suppress(ShapeError):
            yield family(shape, seed=k), f"oracles.{name}({shape!r}, seed={k})"


def exact_cases(subject: Subject, oracle: Oracle, call: str, missing: Bools | None = None) -> Iterator[Case]:
    """Yield an oracle with bounds of no width, and then with tiny errors that cancel in each cell."""
    loss = oracle.loss if missing is None else np.where(missing, np.nan, oracle.loss)
    gaps = "" if missing is None else f" without the cells {np.argwhere(missing).tolist()}"
    if not subject.needs_samples:
        yield Case(Landscape.from_bounds(oracle.axes, loss, loss, loss), f"{call}.exact(){gaps}")
    steps = generator(oracle.seed, "errors").permuted(np.zeros((*loss.shape, 1)) + np.arange(-2, 3), axis=-1)
    samples = np.round(loss * 2.0**44)[..., None] / 2.0**44 + steps / 2.0**24  # sums of these are exact
    yield Case(Landscape.from_samples(oracle.axes, samples), f"{call}{gaps}, with 5 nearly equal repeats")


def random_cases(subject: Subject, seed: int) -> Iterator[Case]:
    """Yield landscapes that lie on both sides of a verdict, many of them near the line."""
    rng = generator(seed, "cases")
    for k, (shape, family) in enumerate(product(_RANDOM_SHAPES, (separable, wells, pure_noise)), 1000 * seed):
        oracle, call = family(shape, seed=k), f"oracles.{family.__name__}({shape!r}, seed={k})"
        spread = round(10 ** rng.uniform(-1.5, -0.5), 3)
        options = {"deviation": spread, "missing": 0.1 * (subject.kind in TESTS), "seed": k}
        noise = str(rng.choice(["gaussian", "unequal", "fold"]))
        sample = oracle.sample(noise, deviation=spread, missing=options["missing"], seed=k)
        yield Case(sample, f"{call}.sample({noise!r}, {', '.join(f'{a}={b}' for a, b in options.items())})")
        if subject.needs_samples:
            continue
        middle, half = rng.normal(oracle.loss, spread), rng.exponential(spread, oracle.loss.shape)
        yield Case(
            Landscape.from_bounds(oracle.axes, middle - half, middle + half), f"{call} with random bounds"
        )
        if subject.kind not in ("convex", "one_pass"):  # these take the first among equal cells
            tied = np.round(2 * oracle.loss / oracle.loss.max())
            yield Case(Landscape.from_bounds(oracle.axes, tied, tied), f"{call} rounded to 0, 1 and 2")
