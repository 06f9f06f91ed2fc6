"""Noisy look-ups in a landscape's stored repeats."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from hposcape.optimizers.loop import fidelity_shares
from hposcape.scenarios import Landscape
from hposcape.scenarios.space import Space
from hposcape.scenarios.support import Floats, InputError

PRIME = 2**31 - 1


class Table:
    """A landscape laid out for look-ups: one row for each rung and cell, with its measured repeats first.

    A cell with no measurement has one infinite loss. Where no cost is stored, the rung's mean cost stands in;
    a landscape with no costs at all takes one second for a full evaluation.
    """

    def __init__(self, landscape: Landscape) -> None:
        self.shape, self.cells, self.repeats = landscape.shape, landscape.size, landscape.repeats
        shares = fidelity_shares(Space(landscape.axes, fidelity=landscape.fidelity))
        rungs = list(zip((*landscape.rungs, landscape), shares, strict=True))
        losses = np.concatenate([self._rows(r.loss if r.samples is None else r.samples) for r, _ in rungs])
        costs = np.concatenate([self._costs(rung, share) for rung, share in rungs])
        missing = np.isnan(losses)
        if missing.any():
            order = np.argsort(missing, axis=1, kind="stable")
            losses = np.take_along_axis(np.where(missing, np.inf, losses), order, axis=1)
            costs = np.take_along_axis(costs, order, axis=1)
        self.losses, self.costs = losses.ravel(), costs.ravel()
        self.counts = np.maximum(self.repeats - missing.sum(axis=1), 1).astype(np.int32)
        self.top = len(rungs) - 1
        self.index = np.arange(self.cells, dtype=np.int32).reshape(self.shape)
        self.mean_cost = float(costs[-self.cells :].mean())

    def _rows(self, values: Floats) -> Floats:
        return values.reshape(self.cells, self.repeats)

    def _costs(self, rung: Landscape, share: float) -> Floats:
        if rung.cost is None or not np.isfinite(rung.cost).any():
            return np.full((self.cells, self.repeats), share)
        known = np.isfinite(rung.cost)
        return self._rows(np.where(known, rung.cost, rung.cost[known].mean()))


class Lookup:
    """The evaluations of one run: each returns one stored repeat.

    The seed and the cell fix the repeat that a first visit gets, and later visits go round the others. So
    under one seed every optimizer sees the same value on its k-th visit to a cell, whatever its path.

    Examples
    --------
    >>> from hposcape.scenarios import Axis
    >>> table = Table(Landscape.from_samples([Axis("x", [1, 2])], [[1.0, 1.5], [2.0, 2.5]]))
    >>> lookup = Lookup(table, seed=0)
    >>> sorted([lookup((1,)), lookup((1,))]), sorted(lookup.batch([[0], [0]]).tolist())
    ([2.0, 2.5], [1.0, 1.5])
    """

    def __init__(self, table: Table, seed: int | Sequence[int]) -> None:
        self._table = table
        self._hash = tuple((np.random.SeedSequence(seed).generate_state(3) % PRIME).tolist())
        self._visits = np.zeros(len(table.counts), dtype=np.int32).data
        self._losses, self._costs = table.losses.data, table.costs.data
        self._counts, self._index = table.counts.data, table.index.data
        self._cells, self._repeats, self._top = table.cells, table.repeats, table.top

    def __call__(self, cell: tuple[int, ...]) -> float:
        """Return a loss for the cell with these level indexes, at the highest fidelity."""
        try:
            flat = self._index[cell]
        except (IndexError, TypeError, NotImplementedError):
            raise InputError(
                f"cell must be a tuple of indexes within {self._table.shape}; got {cell!r}."
            ) from None
        return self._losses[self._draw(flat, self._top)]

    def evaluate(self, flat: int, rung: int) -> tuple[float, float]:
        """Return the loss and the cost of one repeat, given a cell's position in C order and a rung."""
        position = self._draw(flat, rung)
        return self._losses[position], self._costs[position]

    def batch(self, cells: ArrayLike) -> Floats:
        """Return what calling with each row of level indexes, in turn, would."""
        from hposcape.experiments.lookup_kernel import draw_rows

        table, rows = self._table, np.asarray(cells)
        if rows.ndim != 2 or rows.shape[1] != len(table.shape) or rows.dtype.kind not in "iu":
            raise InputError(f"cells must be integers with shape (n, {len(table.shape)}); got {rows.shape}.")
        losses = np.empty(len(rows))
        arrays = table.losses, table.counts, np.asarray(self._visits)
        wrong = draw_rows(
            np.ascontiguousarray(rows, dtype=np.int64), np.array(table.shape), *arrays, self._hash, losses
        )
        if wrong >= 0:
            raise InputError(f"Row {wrong} of cells, {rows[wrong].tolist()}, is outside {table.shape}.")
        return losses

    def _draw(self, flat: int, rung: int) -> int:
        a, b, c = self._hash
        row = rung * self._cells + flat
        visit = self._visits[row]
        self._visits[row] = visit + 1
        return row * self._repeats + (((a * flat + b) * flat + c) % PRIME + visit) % self._counts[row]
