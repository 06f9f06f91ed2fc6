"""Which cells a rising path reaches, and at what height."""

import math
from collections.abc import Sequence

import numpy as np

from hposcape.analysis._flood_kernel import Moves, flood
from hposcape.analysis._grid import strides
from hposcape.scenarios import Axis
from hposcape.scenarios.support import Floats, Ints


class Flood:
    """The search from the smallest upper bound. Its arrays are flat, in C order.

    Attributes
    ----------
    starts
        The cell from which each search started: one, until `restart` is called.
    source
        The start whose search first reached each cell, or -1.
    parent
        The cell from which each cell was first entered, or -1.
    height
        The least height of a path in each reached cell, raised to the start's upper bound.
    """

    def __init__(self, axes: Sequence[Axis], lower: Floats, upper: Floats, start: int | None = None) -> None:
        self._lower, self._upper = (_read_only(bound.ravel()) for bound in (lower, upper))
        self._order = np.argsort(self._lower)
        self._moves = _moves(axes)
        self.height = np.empty(lower.size)
        self.parent = np.full(lower.size, -1, dtype=np.int32)
        self.source = np.full(lower.size, -1, dtype=np.int32)
        self.starts: Ints = np.array([np.argmin(upper) if start is None else start])
        self._run(self.starts)

    def _run(self, starts: Ints) -> None:
        flood(
            starts, self._lower, self._upper, self._order, self._moves, self.height, self.parent, self.source
        )

    def restart(self) -> "Flood":
        """Search again from the smallest upper bound not yet reached, until every cell is."""
        left = np.flatnonzero(self.source < 0)
        if left.size:
            left = left[np.argsort(self._upper[left], kind="stable")]
            self._run(left)
            self.starts = np.concatenate([self.starts, left[self.source[left] == left]])
        return self


def barriers(axes: Sequence[Axis], lower: Floats, start: int) -> Floats:
    """Return, for each cell, the highest lower bound on the lowest path to it from `start`."""
    ceiling = np.full(lower.size, np.inf)
    ceiling[start] = lower.flat[start]
    return Flood(axes, lower, ceiling, start).height.reshape(lower.shape)


def _read_only(array: Floats) -> Floats:
    """Give every caller's array one type, so that the kernel is compiled once."""
    view = array.view()
    view.flags.writeable = False
    return view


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
