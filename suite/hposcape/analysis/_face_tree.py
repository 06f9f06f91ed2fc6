"""Compiled search of one face of the grid for the point that lies lowest under a plane.

The face is split into boxes. Each box knows a plane and a level that none of its points is under, so most
boxes are passed over. A plane is ``plane[k] + plane[:k] @ (x - centre)``, for a face with k free axes.
"""

from typing import NamedTuple

import numpy as np

from hposcape.scenarios.support import Floats, Ints
from hposcape.scenarios.support.compiled import inlined, int64, kernel

_ROW = 48  # a box is scanned in rows of at least this many points, which the compiler vectorizes
_PATIENCE = 3  # leaves


class Tree(NamedTuple):
    """The boxes of a face. Node 0 is the whole face; the arrays are reused from face to face."""

    places: Floats  # the coordinates of the levels of all axes, one axis after another
    low: Ints  # (node, k): the first level of each free axis, as a position in places
    high: Ints  # (node, k): the last level
    link: Ints  # the first of a node's two children; for a leaf, ~(where its points start in values)
    floor: Floats  # (node, k + 2): a plane under the box, centred on its low corner; then the least value
    values: Floats  # the upper bounds, leaf by leaf
    cells: Ints  # the cell of each value
    scratch: Floats
    stack: Ints
    stack_bounds: Floats


@inlined
def _bound(tree: Tree, node: int, k: int, plane: Floats, centre: Floats) -> float:
    """Return a number that no point of the box undercuts, measured from the plane."""
    corner, tilted, level = plane[k], tree.floor[node, k], tree.floor[node, k + 1]
    for a in range(k):
        start = tree.places[tree.low[node, a]]
        width = tree.places[tree.high[node, a]] - start
        corner += plane[a] * (start - centre[a])
        tilted += min(0.0, (tree.floor[node, a] - plane[a]) * width)
        level -= max(0.0, plane[a] * width)
    return max(tilted, level) - corner


@inlined
def _scan(tree: Tree, leaf: int, k: int, plane: Floats, centre: Floats, best: float) -> tuple[float, int]:
    """Return the least gap to the plane in a leaf and where in `values` it is, if it is under `best`."""
    table, one = tree.scratch, np.uint64(1)
    table[0] = 0.0
    begin, size, width = np.uint64(0), one, np.uint64(0)
    for a in range(k - 1, -1, -1):  # the plane at the points of one row, then at the start of each row
        if size >= _ROW and not width:
            begin, width, size = size, size, one
            table[begin] = 0.0
        low = tree.low[leaf, a]
        length = tree.high[leaf, a] - low + 1
        for level in range(length - 1, -1, -1):
            rise, to = plane[a] * (tree.places[low + level] - centre[a]), begin + np.uint64(level) * size
            for i in range(size):
                table[to + i] = table[begin + i] + rise
        size *= np.uint64(length)
    if not width:
        begin, width, size = size, size, one
        table[begin] = 0.0
    found, at = -1, np.uint64(~tree.link[leaf])
    for row in range(size):
        base = plane[k] + table[begin + row]
        limit, under = best + base, False
        for i in range(width):
            under |= tree.values[at + i] - table[i] < limit
        if under:
            for i in range(width):
                gap = tree.values[at + i] - table[i]
                if gap < limit:
                    limit, found = gap, int64(at + i)
            best = limit - base
        at += width
    return best, found


@kernel
def lowest(tree: Tree, root: int, k: int, plane: Floats, centre: Floats, best: float) -> tuple[float, int]:
    """Return the least (value - plane) in a box and its cell. If none is under `best`: `best` and -1.

    With a finite `best` any cell under it will do, so the search ends soon after it has one.
    """
    cell, top, patience = -1, 1, _PATIENCE if best < np.inf else len(tree.link)
    tree.stack[0], tree.stack_bounds[0] = root, -np.inf
    while top and patience:
        top -= 1
        node = tree.stack[top]
        if tree.stack_bounds[top] >= best:
            continue
        child = tree.link[node]
        if child < 0:
            best, found = _scan(tree, node, k, plane, centre, best)
            cell = cell if found < 0 else tree.cells[found]
            patience -= cell >= 0
            continue
        for side in range(2):
            tree.stack[top + side] = child + side
            tree.stack_bounds[top + side] = _bound(tree, child + side, k, plane, centre)
        if tree.stack_bounds[top] < tree.stack_bounds[top + 1]:  # the more promising child goes first
            tree.stack[top], tree.stack[top + 1] = child + 1, child
            tree.stack_bounds[top], tree.stack_bounds[top + 1] = (
                tree.stack_bounds[top + 1],
                tree.stack_bounds[top],
            )
        top += 2
    return best, cell


@kernel
def _fill_leaf(tree: Tree, leaf: int, k: int, upper: Floats, origin: int, strides: Ints, at: int) -> int:
    """Copy a leaf's points to `values` from position `at` on, and return their number."""
    tree.link[leaf], size, least = ~at, 1, np.inf
    tree.cells[at] = origin
    for a in range(k - 1, -1, -1):
        length = tree.high[leaf, a] - tree.low[leaf, a] + 1
        for level in range(length - 1, -1, -1):
            step = (tree.low[leaf, a] - tree.low[0, a] + level) * strides[a]
            for i in range(at, at + size):
                tree.cells[np.uint64(i + level * size)] = tree.cells[np.uint64(i)] + step
        size *= length
    for i in range(np.uint64(at), np.uint64(at + size)):
        value = tree.values[i] = upper[np.uint64(tree.cells[i])]
        least = min(least, value)
    tree.floor[leaf, k + 1] = least
    return size


@kernel
def _leaf_slope(tree: Tree, leaf: int, k: int, axis: int) -> float:
    """Return the mean slope between finite neighbours along one axis of a leaf."""
    size, stride, low = 1, 1, tree.low[leaf, axis]
    for a in range(k):
        size *= tree.high[leaf, a] - tree.low[leaf, a] + 1
        stride *= tree.high[leaf, a] - tree.low[leaf, a] + 1 if a > axis else 1
    length = tree.high[leaf, axis] - low + 1
    rise = run = 0.0
    for line in range(~tree.link[leaf], ~tree.link[leaf] + size, stride * length):
        for level in range(length - 1):
            width = tree.places[low + level + 1] - tree.places[low + level]
            for i in range(line + level * stride, line + (level + 1) * stride):
                step = tree.values[i + stride] - tree.values[i]
                if abs(step) < np.inf:
                    rise, run = rise + step, run + width
    return rise / run if run else 0.0


@kernel
def build(
    tree: Tree, k: int, upper: Floats, origin: int, strides: Ints, leaf_size: int, corner: Floats
) -> None:
    """Split the face, whose levels are in node 0 and whose first cell is `origin`, along its longest axes."""
    node, count, filled = int64(0), 1, int64(0)
    while node < count:
        size, longest = 1, 0
        for a in range(k):
            length = tree.high[node, a] - tree.low[node, a] + 1
            size *= length
            longest = a if length > tree.high[node, longest] - tree.low[node, longest] + 1 else longest
        if size <= leaf_size:
            filled += _fill_leaf(tree, node, k, upper, origin, strides, filled)
        else:
            for child in range(count, count + 2):
                for a in range(k):
                    tree.low[child, a], tree.high[child, a] = tree.low[node, a], tree.high[node, a]
            middle = (tree.low[node, longest] + tree.high[node, longest]) // 2
            tree.high[count, longest], tree.low[count + 1, longest] = middle, middle + 1
            tree.link[node] = count
            count += 2
        node += 1
    for node in range(count - 1, -1, -1):
        child, floor = tree.link[node], tree.floor[node]
        if child >= 0:
            floor[k + 1] = min(tree.floor[child, k + 1], tree.floor[child + 1, k + 1])
        if node == 0:
            break
        for a in range(k):
            corner[a] = tree.places[tree.low[node, a]]
            if child < 0:
                floor[a] = _leaf_slope(tree, node, k, a)
            else:
                floor[a] = (tree.floor[child, a] + tree.floor[child + 1, a]) / 2
        floor[k] = 0.0
        floor[k] = lowest(tree, node, k, floor, corner, np.inf)[0]
