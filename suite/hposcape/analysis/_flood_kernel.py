"""The compiled search for rising paths.

A path's height is always some cell's lower bound, so the cells are sorted by that once, and the queue is a
set of marks in the sorted order. There is no graph: neighbours are found by strides.
"""

from typing import NamedTuple

import numpy as np

from hposcape.scenarios.support import Floats, Ints
from hposcape.scenarios.support.compiled import inlined, kernel


class Moves(NamedTuple):
    """How to step from a cell to its neighbours."""

    steps: Ints  # one level down and one up, for each ordered axis
    outer: Ints  # bit i of outer[cell // len(inner)] | inner[cell % len(inner)]: steps[i] stays in the grid
    inner: Ints
    clique_strides: Ints  # the categorical axes with three levels or more
    clique_lengths: Ints


@inlined
def _mark(marks: Ints, groups: Ints, blocks: Ints, position: int, change: int) -> None:
    marks[position] += change
    groups[position >> 6] += change
    blocks[position >> 12] += change


@inlined
def _next_mark(marks: Ints, groups: Ints, blocks: Ints, position: int) -> int:
    while not marks[position]:
        if not blocks[position >> 12]:
            position = (position | 4095) + 1
        elif not groups[position >> 6]:
            position = (position | 63) + 1
        else:
            position += 1
    return position


@kernel
def flood(
    starts: Ints,
    lower: Floats,
    upper: Floats,
    order: Ints,
    moves: Moves,
    height: Floats,
    parent: Ints,
    source: Ints,
) -> None:
    """Search from each of `starts` that is not reached yet, in turn.

    Fills in each reached cell's least `height`, the `parent` from which it was entered and the `source`
    whose search first reached it. `source` is negative for the others, and `order` sorts `lower`.
    """
    size = len(lower)
    steps, outer, inner, clique_strides, clique_lengths = moves
    rank = np.empty(size, np.int32)
    for position in range(size):
        rank[order[position]] = position
    marks, groups = np.zeros(size, np.int8), np.zeros(size // 64 + 1, np.int8)
    blocks = np.zeros(size // 4096 + 1, np.int16)
    seen, scanned = np.zeros(size, np.bool_), np.zeros(size, np.int32)
    met, stack = np.empty(size + 1, np.int32), np.empty(size, np.int32)
    for start in starts:
        if source[start] >= 0:
            continue
        # Every cell left to reach has an upper bound of at least the start's, so lower heights gain nothing.
        level = height[start] = upper[start]
        source[start] = met[0] = stack[0] = start
        seen[start] = True
        count, top, waiting, position = 1, 1, 0, 0
        while top or waiting:
            if top:
                top -= 1
                cell = np.int64(stack[top])
            else:
                position = _next_mark(marks, groups, blocks, position)
                _mark(marks, groups, blocks, position, -1)
                waiting -= 1
                cell = np.int64(order[position])
                level = lower[cell]
            first = count
            row = np.uint32(cell) // np.uint32(len(inner))
            allowed = outer[row] | inner[cell - row * len(inner)]
            for i in range(len(steps)):  # no branch: which neighbours are new cannot be predicted
                other = np.uint64(cell + steps[i] * (allowed >> i & 1))
                met[np.uint64(count)] = other
                count += not seen[other]
                seen[other] = True
            for i in range(len(clique_strides)):  # the first visit to a categorical line settles all of it
                stride, length = clique_strides[i], clique_lengths[i]
                base = cell - cell // stride % length * stride
                if not scanned[base] >> i & 1:
                    scanned[base] |= 1 << i
                    for member in range(base, base + length * stride, stride):
                        met[count] = member
                        count += not seen[member]
                        seen[member] = True
            for i in range(first, count):
                new = np.uint32(met[i])
                entered = max(level, lower[new])
                if level > upper[new] or (source[new] >= 0 and entered >= height[new]):
                    continue
                height[new] = entered
                if source[new] < 0:
                    source[new], parent[new] = start, cell
                if entered == level:
                    stack[top] = new
                    top += 1
                else:
                    _mark(marks, groups, blocks, rank[new], 1)
                    waiting += 1
        if len(starts) > 1:
            for i in range(count):
                seen[met[i]] = scanned[met[i]] = 0
