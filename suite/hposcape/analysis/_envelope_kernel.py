"""The compiled simplex method that finds the convex envelope at a cell.

A cell on a face of the box is a mixture of cells of that face alone. On a face with k free axes:

basis     k + 1 points whose simplex holds the cell
inverse   row i is the weight of point i as an affine function of (x - centre): k slopes, the weight at the
          cell, and the change of that weight along a fixed, generic direction, which breaks ties so that the
          method cannot cycle
plane     the plane through the basis: k slopes, then its height at the cell

A missing cell in the first basis is given a penalty as its value, which is raised while it keeps any weight.
"""

from typing import NamedTuple

import numpy as np

from hposcape.analysis._face_tree import Tree, build, lowest
from hposcape.analysis._threads import DONE, STOP
from hposcape.scenarios.support import Floats, Ints
from hposcape.scenarios.support.compiled import inlined, int64, kernel

_CANCELLED = 1e-11  # a difference this much smaller than its terms is zero
_TOLERANCE = 4e-15  # of the values in the basis: a point this far under the plane is on it
_SLACK = 0.25  # of the room over a cell's floor: a plane that is this near to the best clears many cells
_FEW_CELLS = 12  # fewer cells on a face do not pay for splitting it


class Problem(NamedTuple):
    """What to solve. The arrays of cells are flat."""

    upper: Floats
    floor: Floats  # an envelope known to be at least this need not be found; it is overwritten
    enough: Floats  # nor one known to be under this
    shape: Ints
    strides: Ints
    firsts: Ints  # where each axis starts in Tree.places
    penalty: float
    stop_at_first: bool  # cell under its floor


class Simplex(NamedTuple):
    """The state of the method, reused from cell to cell."""

    axes: Ints  # (3, k): the stride, length and first place of each free axis
    centre: Floats
    basis: Ints
    values: Floats
    inverse: Floats
    plane: Floats
    point: Floats
    column: Floats
    queue: Ints
    recent: Ints  # points that entered lately, tried before the whole face; the last entry counts them
    recent_points: Floats  # (k + 1, len(recent) - 1): their coordinates and value


@inlined
def _level(state: Simplex, cell: int, a: int) -> int:
    return int(np.uint32(cell) // np.uint32(state.axes[0, a]) % np.uint32(state.axes[1, a]))


@inlined
def _weights(state: Simplex, k: int, places: Floats, cell: int) -> bool:
    """Put the offset of `cell` in `point` and its weights in `column`. Return whether none is negative."""
    for a in range(k):
        state.point[a] = places[state.axes[2, a] + _level(state, cell, a)] - state.centre[a]
    inside = True
    for i in range(k + 1):
        total = size = state.inverse[i, k]
        for a in range(k):
            term = state.inverse[i, a] * state.point[a]
            total, size = total + term, size + abs(term)
        state.column[i] = total if abs(total) > _CANCELLED * size else 0.0
        inside &= state.column[i] >= 0
    return inside


@inlined
def _pivot(state: Simplex, k: int, cell: int, value: float) -> None:
    """Swap `cell`, whose weights are in `column`, for the first point whose weight it uses up."""
    inverse, leaving, least, tilt = state.inverse, 0, np.inf, np.inf
    for i in range(k + 1):
        if state.column[i] > 0:
            share = 1 / state.column[i]
            ratio, second = inverse[i, k] * share, inverse[i, k + 1] * share
            if ratio < least * (1 - _CANCELLED) or (ratio <= least * (1 + _CANCELLED) and second < tilt):
                leaving, least, tilt = i, ratio, second
    share = 1 / state.column[leaving]
    for a in range(k + 2):
        inverse[leaving, a] *= share
    for i in range(k + 1):
        factor = state.column[i]
        if i != leaving and factor != 0:
            for a in range(k + 2):
                new = inverse[i, a] - factor * inverse[leaving, a]
                inverse[i, a] = new if abs(new) > _CANCELLED * abs(inverse[i, a]) else 0.0
            inverse[i, k] = max(inverse[i, k], 0.0)
    state.basis[leaving], state.values[leaving] = cell, value


@inlined
def _first_basis(state: Simplex, k: int, places: Floats, upper: Floats, cell: int) -> None:
    """Start from the cell and its next neighbour along each free axis."""
    inverse = state.inverse
    for i in range(k + 1):
        for a in range(k + 2):
            inverse[i, a] = 0.0
    for a in range(k):
        place = state.axes[2, a] + _level(state, cell, a)
        state.centre[a] = places[place]
        inverse[a, a] = 1 / (places[place + 1] - places[place])
        inverse[a, k + 1] = np.exp(0.37 * np.sin(a + 1.0))
        inverse[k, a] = -inverse[a, a]
        inverse[k, k + 1] -= inverse[a, k + 1]
        state.basis[a] = cell + state.axes[0, a]
    state.basis[k], inverse[k, k] = cell, 1.0
    for i in range(k + 1):
        state.values[i] = upper[state.basis[i]]


@inlined
def _fit_plane(state: Simplex, k: int, penalty: float) -> tuple[float, bool]:
    """Set `plane`. Return the size of the values that made it, and whether only real points have weight."""
    size, real = 0.0, True
    for a in range(k + 1):
        state.plane[a] = 0.0
    base = min(state.values[k], penalty)
    for i in range(k + 1):
        value = min(state.values[i], penalty)
        size = max(size, abs(value))
        real &= value < penalty or state.inverse[i, k] == 0
        for a in range(k):
            state.plane[a] += (value - base) * state.inverse[i, a]
        state.plane[k] += value * state.inverse[i, k]
    return size, real


@inlined
def _lowest_recent(state: Simplex, k: int, best: float) -> int:
    """Return the recent point that is lowest under the plane, if it is under `best`, or -1."""
    points, found = state.recent_points, -1
    for i in range(min(state.recent[-1], points.shape[1])):
        gap = points[k, i] - state.plane[k]
        for a in range(k):
            gap -= state.plane[a] * (points[a, i] - state.centre[a])
        if gap < best:
            best, found = gap, state.recent[i]
    return found


@inlined
def _remember(state: Simplex, k: int, places: Floats, cell: int, value: float) -> None:
    slot = state.recent[-1] % state.recent_points.shape[1]
    state.recent[slot], state.recent_points[k, slot] = cell, value
    for a in range(k):
        state.recent_points[a, slot] = places[state.axes[2, a] + _level(state, cell, a)]
    state.recent[-1] += 1


@kernel
def _solve(
    problem: Problem, tree: Tree, state: Simplex, k: int, cell: int, floor: float
) -> tuple[float, float]:
    """Return the value of a mixture at `cell`, and the most that a point is under its plane (or inf)."""
    _first_basis(state, k, tree.places, problem.upper, cell)
    penalty, tolerance, pivots = problem.penalty, _TOLERANCE, 0
    while True:
        size, real = _fit_plane(state, k, penalty)
        height = state.plane[k] if real else np.inf
        if height < problem.enough[cell]:
            return height, np.inf
        slack = _SLACK * max(0.0, state.plane[k] - floor)
        under = -max(slack, tolerance * size)
        entering = _lowest_recent(state, k, under) if tree.link[0] >= 0 else -1
        if entering < 0:
            entering = lowest(tree, int64(0), k, state.plane, state.centre, under)[1]
            if entering >= 0 and tree.link[0] >= 0:
                _remember(state, k, tree.places, entering, problem.upper[entering])
        if entering < 0:
            if real or slack > 0 or penalty > 1e11 * problem.penalty:
                return height, slack
            penalty *= 1e3
            continue
        _weights(state, k, tree.places, entering)
        _pivot(state, k, entering, problem.upper[entering])
        pivots += 1
        if pivots % (30 * k + 100) == 0:  # only rounding can keep the method going this long
            tolerance *= 10


@kernel
def _clear_around(floor: Floats, tree: Tree, state: Simplex, k: int, cell: int, height: float) -> None:
    """Spread from `cell`, where a plane under the face has this `height`, and drop each floor under it."""
    state.queue[0], tree.scratch[0], top = cell, height, 1
    while top:
        top -= 1
        cell, height = state.queue[top], tree.scratch[top]
        for a in range(k):
            level = _level(state, cell, a)
            place = state.axes[2, a] + level
            for step in range(-1 if level else 1, 2 if level + 1 < state.axes[1, a] else 0, 2):
                other = cell + step * state.axes[0, a]
                there = height + state.plane[a] * (tree.places[place + step] - tree.places[place])
                if -np.inf < floor[other] <= there:
                    floor[other] = -np.inf
                    state.queue[top], tree.scratch[top] = other, there
                    top += 1


@kernel
def _open_face(problem: Problem, tree: Tree, state: Simplex, cell: int, cells: int) -> int:
    """Load the face that `cell` is inside, on which `cells` are to be solved, and return its k."""
    k, origin = int64(0), cell
    for axis in range(len(problem.shape)):
        stride, length, first = problem.strides[axis], problem.shape[axis], problem.firsts[axis]
        level = int(np.uint32(cell) // np.uint32(stride) % np.uint32(length))
        if 0 < level < length - 1:
            state.axes[0, k], state.axes[1, k], state.axes[2, k] = stride, length, first
            tree.low[0, k], tree.high[0, k] = first, first + length - 1
            origin -= level * stride
            k += 1
    state.recent[-1] = 0
    leaf_size = len(problem.upper) if cells < _FEW_CELLS else 32 + 8 * k * k
    build(tree, k, problem.upper, origin, state.axes[0], leaf_size, state.point)
    return k


@kernel
def solve_cells(
    problem: Problem, tree: Tree, state: Simplex, cells: Ints, edges: Ints, signal: Ints, envelope: Floats
) -> None:
    """Lower `envelope` at `cells`, where ``cells[edges[i]:edges[i + 1]]`` are inside one face."""
    for face in range(len(edges) - 1):
        if signal[STOP]:
            return
        k = _open_face(problem, tree, state, cells[edges[face]], edges[face + 1] - edges[face])
        slack = np.nan  # of the last plane; its simplex often holds the next cell too
        for position in range(edges[face], edges[face + 1]):
            cell = cells[position]
            floor, height = problem.floor[cell], np.inf
            settled = floor <= tree.floor[0, k + 1]
            if slack >= 0 and not settled and _weights(state, k, tree.places, cell):
                height = 0.0
                for i in range(k + 1):
                    height += state.column[i] * state.values[i] if state.column[i] else 0.0
                settled = height < problem.enough[cell] or (slack == 0 and height < np.inf)
            if not settled:
                height, slack = _solve(problem, tree, state, k, cell, floor)
                if slack < np.inf:
                    _clear_around(problem.floor, tree, state, k, cell, state.plane[k] - slack)
            envelope[cell] = min(envelope[cell], height)
            signal[DONE] += 1
            if problem.stop_at_first and height < floor:
                signal[STOP] = 1
            if signal[STOP]:
                return
