"""First-improvement local search, with random restarts."""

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
            neighbours = self.rng.permutation(self._neighbours(point, step))
            for neighbour, configuration in zip(neighbours, self.space.decode(neighbours), strict=True):
                (found,) = yield [configuration]
                if found < loss:
                    point, loss = neighbour, found
                    break
            else:
                step /= 2

    def _neighbours(self, point: Floats, step: float) -> Floats:
        columns, places = [], []
        levels = level_index(point, self.space.sizes).tolist()
        for column, (parameter, at) in enumerate(zip(self.space.parameters, point.tolist(), strict=True)):
            if not isinstance(parameter, Axis):
                near = [max(at - step, 0.0), min(at + step, 1.0)]
            elif parameter.categorical:
                near = bin_middles(len(parameter))
            else:
                near = bin_middles(len(parameter))[max(levels[column] - 1, 0) : levels[column] + 2]
            columns += [column] * len(near)
            places += near
        return moved(point, columns, places)
