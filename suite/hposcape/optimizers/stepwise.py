"""Turns a search that is written as a plain generator into an ask/tell optimizer."""

from collections import deque
from collections.abc import Generator
from dataclasses import dataclass, field

import numpy as np

from hposcape.optimizers.pending import Pending
from hposcape.scenarios.space import Configuration, Space
from hposcape.scenarios.support import Floats

Search = Generator[list[Configuration], list[float], None]
"""Yields configurations, and is sent their losses."""

FRUITLESS_SEARCHES = 100


@dataclass
class _Step:
    search: Search
    keys: list[str]
    missing: set[str] = field(default_factory=set)


class Stepwise:
    """The base of optimizers whose `search` is run again and again.

    No configuration is evaluated twice: a search gets the known loss for free. When a worker is idle because
    every search is waiting for results, one more search starts. The optimizer stops when many searches in a
    row have found nothing new.
    """

    restarts = True

    def __init__(self, space: Space, seed: int) -> None:
        self.space, self.rng = space, np.random.default_rng(seed)
        self._losses: dict[str, float] = {}
        self._waiting: dict[str, list[_Step]] = {}
        self._queue: deque[tuple[Configuration, str]] = deque()
        self._pending: Pending[str] = Pending()
        self._started = False

    def search(self) -> Search:
        """Run one search, from start to end."""
        raise NotImplementedError

    def ask(self) -> Configuration | None:
        for _ in range(FRUITLESS_SEARCHES):
            if self._queue or (self._started and not self.restarts):
                break
            self._started = True
            self._advance(self.search(), None)
        return self._pending.add(*self._queue.popleft()) if self._queue else None

    def tell(self, configuration: Configuration, loss: float) -> None:
        key = self._pending.pop(configuration)
        self._losses[key] = loss
        for step in self._waiting.pop(key):
            step.missing.remove(key)
            if not step.missing:
                self._advance(step.search, [self._losses[each] for each in step.keys])

    def evaluate(self, points: Floats) -> Generator[list[Configuration], list[float], list[float]]:
        """Within `search`, ``yield from`` this to get the losses of points of the unit cube."""
        return (yield self.space.decode(points))

    def _advance(self, search: Search, losses: list[float] | None) -> None:
        """Run a search until it needs a loss that is not known, or ends."""
        while True:
            try:
                batch = next(search) if losses is None else search.send(losses)
            except StopIteration:
                return
            step = _Step(search, [repr(configuration) for configuration in batch])
            for key, configuration in zip(step.keys, batch, strict=True):
                if key not in self._losses and key not in step.missing:
                    if key not in self._waiting:
                        self._queue.append((dict(configuration), key))
                    self._waiting.setdefault(key, []).append(step)
                    step.missing.add(key)
            if step.missing:
                return
            losses = [self._losses[key] for key in step.keys]


def moved(point: Floats, column: int | list[int], places: list[float]) -> Floats:
    """Return a copy of `point` for each of `places`, with that value in one column, or in its own."""
    points = point[None].repeat(len(places), axis=0)
    points[np.arange(len(places)), column] = places
    return points


def bin_middles(levels: int) -> list[float]:
    """Return the middles of equal bins of the unit interval: where the levels of an axis lie."""
    return [(i + 0.5) / levels for i in range(levels)]
