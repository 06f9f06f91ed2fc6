"""What `collect` measures."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from hposcape.scenarios import Axis, InputError, Interval
from hposcape.scenarios.limits import check_size

MAX_EVALUATIONS = 2_000_000


@dataclass(frozen=True)
class Grid:
    """The cells to evaluate, how often, and what the function's value means.

    Attributes
    ----------
    axes
        One for each keyword argument that varies.
    repeats
        Evaluations of each cell.
    repeat
        The argument that is given the repeat's number, from 0. By default it is ``seed``, ``random_state``,
        ``random_seed``, ``fold`` or ``repeat``, if the function has one.
    paired
        Whether repeat k is the same fold or seed in every cell.
    metric, maximize
        The name and direction of the value. A named metric needs its direction; an unnamed one is a loss.
    interval
        As in `Landscape.from_samples`.
    fixed
        Further arguments, the same in every call. They are of the kinds that levels are.
    fidelity
        A budget argument, such as epochs. The scenario holds a landscape for each of its levels.
    one_run
        Whether one call is given the tuple of all fidelities, and returns a value for each.

    Examples
    --------
    >>> Grid([Axis("C", [0.1, 1, 10], scale="log"), Axis("degree", [2, 3])], repeats=5).evaluations
    30
    """

    axes: Sequence[Axis]
    _: KW_ONLY
    repeats: int = 1
    repeat: str | None = None
    paired: bool = False
    metric: str | None = None
    maximize: bool | None = None
    interval: str | None = None
    fixed: Mapping[str, Any] = field(default_factory=dict)
    fidelity: Axis | None = None
    one_run: bool = False

    def __post_init__(self) -> None:
        self._check_types()
        if self.repeats < 1:
            raise InputError(f"repeats must be at least 1; got {self.repeats}.")
        if self.metric not in (None, "loss") and self.maximize is None:
            raise InputError(f"Is a higher {self.metric} better? Set maximize to true or false.")
        if self.interval and Interval.parse(self.interval).method == "student" and self.repeats == 1:
            raise InputError("interval='student' needs repeats of at least 2.")
        if self.one_run and self.fidelity is None:
            raise InputError("one_run needs a fidelity.")
        if self.fidelity and (self.fidelity.categorical or None in self.fidelity.levels):
            raise InputError(f"The levels of the fidelity {self.fidelity.name!r} must be numbers.")
        names = [*self.arguments, *filter(None, [self.repeat])]
        if len(set(names)) < len(names):
            raise InputError(f"The argument {max(names, key=names.count)!r} is given twice.")
        fixed = {name: Axis(name, [value], categorical=True).levels[0] for name, value in self.fixed.items()}
        object.__setattr__(self, "fixed", fixed)
        check_size(self.shape, self.repeats * self.rungs)
        if self.evaluations > MAX_EVALUATIONS:
            raise InputError(
                f"The grid needs {self.evaluations:,} evaluations; the limit is {MAX_EVALUATIONS:,}."
            )

    def _check_types(self) -> None:
        axes = self.axes
        if not isinstance(axes, Sequence) or not axes or not all(isinstance(axis, Axis) for axis in axes):
            raise InputError(f"A grid needs a list of at least one Axis; got {axes!r}.")
        flag, text = ((bool,), "true or false"), ((str,), "text")
        kinds = {"repeats": ((int,), "a whole number"), "fixed": ((dict,), "a table"), "paired": flag}
        kinds_or_none = {"repeat": text, "metric": text, "interval": text, "maximize": flag}
        for name, (types, wanted) in (kinds | {"one_run": flag} | kinds_or_none).items():
            value = getattr(self, name)
            if type(value) not in types and not (value is None and name in kinds_or_none):
                raise InputError(f"{name} must be {wanted}; got {value!r}.")

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Grid":
        """Read a grid from a TOML file."""
        from hposcape.experiments.collecting.grid_file import read_grid

        return read_grid(path)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of levels of each axis."""
        return tuple(map(len, self.axes))

    @property
    def rungs(self) -> int:
        """The number of fidelities; 1 where there is no such axis."""
        return len(self.fidelity) if self.fidelity else 1

    @property
    def arguments(self) -> list[str]:
        """The names of the arguments that the grid sets, apart from the repeat's number."""
        return [*(axis.name for axis in [*self.axes, self.fidelity] if axis), *self.fixed]

    @property
    def evaluations(self) -> int:
        """The number of calls of the function."""
        return math.prod(self.shape) * self.repeats * (1 if self.one_run else self.rungs)
