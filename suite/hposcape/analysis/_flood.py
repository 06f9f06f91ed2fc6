"""Which cells a rising path reaches, and at what height."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hposcape.analysis._flood_kernel import CELL, Moves, flood
from hposcape.analysis._grid import strides
from hposcape.analysis._ranks import sort_order
from hposcape.scenarios import Axis, Landscape
from hposcape.scenarios.support import Bools, Floats, Ints


class Flood:
    """The search from the smallest upper bound. Its arrays are flat, in C order.

    Attributes
    ----------
    starts
        The cell from which each search started: one, until `restart` is called.
    source
        The start whose search first reached each cell, or -1.
    height
        The least height of a path in each reached cell, raised to the start's upper bound.
    """

    def __init__(self, axes: Sequence[Axis], lower: Floats, upper: Floats, start: int | None = None) -> None:
        room = np.empty((lower.size + 1) * CELL.itemsize, np.uint8)
        offset = -room.ctypes.data % CELL.itemsize  # so that no record lies across two cache lines
        self._cells = cells = np.frombuffer(room, CELL, lower.size, offset)
        cells["lower"], cells["upper"], cells["source"] = lower.ravel(), upper.ravel(), -1
        self.height, self.source = cells["height"], cells["source"]
        self._lists = np.empty((3, lower.size + 1), np.int32)
        self._rest = sort_order(lower), _moves(axes), self._lists, np.empty(lower.size + 1)
        self.starts: Ints = np.array([np.argmin(upper) if start is None else start])
        flood(self.starts, cells, *self._rest)

    def path(self, cell: int) -> list[int]:
        """Return the cells from the start to a reached `cell`. Call it before `restart`."""
        met, via, _ = self._lists
        position = int(np.argmax(met == cell))
        path = [cell]
        for earlier in range(position - 1, -1, -1):  # a cell is met after the one that it is met from
            if met[earlier] == via[position]:
                path.append(int(met[earlier]))
                position = earlier
        return path[::-1]

    def restart(self) -> "Flood":
        """Search again from the smallest upper bound not yet reached, until every cell is."""
        left = np.flatnonzero(self.source < 0)
        if left.size:
            left = left[sort_order(self._cells["upper"][left])]
            flood(left, self._cells, *self._rest)
            self.starts = np.concatenate([self.starts, left[self.source[left] == left]])
        return self


class Basins(NamedTuple):
    """The searches that it takes to reach every cell within the pointwise intervals."""

    starts: Ints  # the first cell of each search
    sizes: Ints  # how many cells each was the first to reach
    unreachable: Bools  # by the first search; in the landscape's shape
    finder: int  # the start whose search first reached the best cell

    @classmethod
    def of(cls, landscape: Landscape, first: int | None = None) -> "Basins":
        """Search from the smallest upper bound, or from the mode `first`."""
        search = Flood(landscape.axes, landscape.lower, landscape.upper, first).restart()
        source = search.source.reshape(landscape.shape).copy()
        sizes = np.bincount(source.ravel())[search.starts]
        return cls(search.starts, sizes, source != search.starts[0], int(source[landscape.best]))

    def around_best(self, landscape: Landscape) -> "Basins":
        """Return the same modes, searched with the one that holds the best cell first.

        That is the mode with no barrier between it and the best cell; there is at most one. If a wide
        interval leaves the best cell with none, it is the mode whose search reached it.
        """
        best = int(np.ravel_multi_index(landscape.best, landscape.shape))
        if len(self.starts) == 1 or best == self.starts[0]:
            return self
        heights = barriers(landscape.axes, landscape.lower, best).flat[self.starts]
        joined = self.starts[heights <= landscape.upper.flat[self.starts]]
        home = int(joined[0]) if joined.size else self.finder
        return self if home == self.starts[0] else Basins.of(landscape, home)


def barriers(axes: Sequence[Axis], lower: Floats, start: int) -> Floats:
    """Return, for each cell, the highest lower bound on the lowest path to it from `start`."""
    ceiling = np.full(lower.size, np.inf)
    ceiling[start] = lower.flat[start]
    return Flood(axes, lower, ceiling, start).height.reshape(lower.shape)


def _moves(axes: Sequence[Axis]) -> Moves:
    shape = [len(axis) for axis in axes]
    split = min(range(len(shape) + 1), key=lambda at: math.prod(shape[:at]) + math.prod(shape[at:]))
    allowed = [np.zeros(1, dtype=np.int64), np.zeros(1, dtype=np.int64)]
    steps: list[int] = []
    cliques = []
    for position, (axis, stride) in enumerate(zip(axes, strides(shape), strict=True)):
        bits = np.zeros(len(axis), dtype=np.int64)
        if axis.categorical and len(axis) > 2:
            cliques.append((stride, len(axis)))
        elif len(axis) > 1:
            bits[1:] |= 1 << len(steps)
            bits[:-1] |= 2 << len(steps)
            steps += [-stride, stride]
        allowed[position >= split] = (allowed[position >= split][:, None] | bits).ravel()
    clique_strides, clique_lengths = np.array(cliques, dtype=np.int64).reshape(-1, 2).T.copy()
    return Moves(np.array(steps, dtype=np.int64), allowed[0], allowed[1], clique_strides, clique_lengths)
