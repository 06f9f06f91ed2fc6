"""The neighbourhood graph of a grid."""

from collections.abc import Iterator

import numpy as np

from hposcape.scenarios import Landscape

Cell = tuple[int, ...]


def cells(landscape: Landscape) -> list[Cell]:
    """Return every cell, in C order."""
    return list(np.ndindex(landscape.shape))


def moved(cell: Cell, axis: int, level: int) -> Cell:
    """Return `cell` with one axis set to `level`."""
    return (*cell[:axis], level, *cell[axis + 1 :])


def neighbours(landscape: Landscape, cell: Cell) -> Iterator[Cell]:
    """Yield the cells that differ in one axis: by one level if it is numeric, by any if categorical."""
    for position, axis in enumerate(landscape.axes):
        here = cell[position]
        for level in range(len(axis)) if axis.categorical else (here - 1, here + 1):
            if level != here and 0 <= level < len(axis):
                yield moved(cell, position, level)


def distance(landscape: Landscape, one: Cell, other: Cell) -> int:
    """Return the number of moves between two cells."""
    return sum(
        int(a != b) if axis.categorical else abs(a - b)
        for axis, a, b in zip(landscape.axes, one, other, strict=True)
    )
