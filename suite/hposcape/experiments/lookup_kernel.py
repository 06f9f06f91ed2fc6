"""The compiled form of `Lookup.__call__`, apart so that only batches import numba."""

from hposcape.experiments.lookup import PRIME
from hposcape.scenarios.support import Floats, Ints
from hposcape.scenarios.support.compiled import kernel


@kernel
def draw_rows(
    rows: Ints, shape: Ints, losses: Floats, counts: Ints, visits: Ints, hashed: tuple[int, ...], out: Floats
) -> int:
    """Fill `out` with one draw a row, and return -1; or return the first row that is outside the grid."""
    a, b, c = hashed
    top, repeats = len(counts) - shape.prod(), len(losses) // len(counts)
    for i in range(len(rows)):
        flat, inside = 0, True
        for axis in range(len(shape)):
            inside &= (rows[i, axis] >= 0) & (rows[i, axis] < shape[axis])
            flat = flat * shape[axis] + rows[i, axis]
        if not inside:
            return i
        out[i] = flat
    for i in range(len(rows)):
        flat = int(out[i])
        row = top + flat
        first = ((a * flat + b) % PRIME * flat + c) % PRIME
        out[i] = losses[row * repeats + (first + visits[row]) % counts[row]]
        visits[row] += 1
    return -1
