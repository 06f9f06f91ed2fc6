"""First-improvement local search, with random restarts."""

import numpy as np

from hposcape.optimizers.stepwise import Search, Stepwise, bin_middles, moved
from hposcape.scenarios import Axis
from hposcape.scenarios.parameters import level_index
from hposcape.scenarios.support import Floats

FIRST_STEP, LAST_STEP = 0.25, 1e-6


class LocalSearch(Stepwise):
    """Move to the first better neighbour, in random order, and restart where there is none.

    A neighbour differs in one parameter: by one level, by its category, or by a step along a range. That step
    is halved whenever no neighbour is better.
    """

    def search(self) -> Search:
        point = self.rng.random(len(self.space))
        (loss,) = yield from self.evaluate(point)
        ranges = not all(isinstance(parameter, Axis) for parameter in self.space.parameters)
        step = FIRST_STEP if ranges else LAST_STEP
        while step >= LAST_STEP:
            for neighbour in self.rng.permutation(self._neighbours(point, step)):
                (found,) = yield from self.evaluate(neighbour)
                if found < loss:
                    point, loss = neighbour, found
                    break
            else:
                step /= 2

    def _neighbours(self, point: Floats, step: float) -> Floats:
        rows = []
        for column, parameter in enumerate(self.space.parameters):
            if not isinstance(parameter, Axis):
                places = [max(point[column] - step, 0.0), min(point[column] + step, 1.0)]
            elif parameter.categorical:
                places = bin_middles(len(parameter))
            else:
                level = int(level_index(point[column], len(parameter)))
                places = bin_middles(len(parameter))[max(level - 1, 0) : level + 2]
            rows.append(moved(point, column, places))
        return np.concatenate(rows)
