"""Running any optimizer on a real function."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from hposcape.optimizers.incumbent import Incumbent
from hposcape.optimizers.loop import Budget, drive, locate_values, recommended
from hposcape.optimizers.registry import OptimizerLike, get
from hposcape.scenarios import Axis
from hposcape.scenarios.space import Configuration, Float, Integer, Parameter, Space
from hposcape.scenarios.support import (
    Floats,
    InputError,
    Progress,
    Record,
    check_count,
    evidence,
    jsonable,
    silent,
)

if TYPE_CHECKING:
    import pandas as pd

SpaceLike = Space | Sequence[Parameter] | Sequence[Sequence[float]]
Key = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class MinimizeResult(Record):
    """What `minimize` found.

    Attributes
    ----------
    best
        The recommended argument: an array in the bounds form, else a dict. None if no value was finite.
    value
        The mean of the function's values there; NaN if it was not evaluated.
    evaluations, failed
        The number of calls, and of those that returned NaN, an infinity or None.
    values, configurations
        What each call returned, and its configuration, in order.
    """

    optimizer: str
    best: Any
    value: float
    evaluations: int
    failed: int
    values: Floats = evidence()
    configurations: tuple[Configuration, ...] = evidence()

    def to_dict(self) -> dict[str, Any]:
        """Return the result with its history, ready for strict JSON."""
        return super().to_dict() | jsonable({"values": self.values, "configurations": self.configurations})

    def to_frame(self) -> "pd.DataFrame":
        """Return one row for each call: its parameters, and last ``value`` (``value_`` if taken)."""
        import pandas as pd

        frame, name = pd.DataFrame(self.configurations), "value"
        while name in frame:
            name += "_"
        return frame.assign(**{name: self.values})


def minimize(
    function: Callable[..., float],
    space: SpaceLike,
    *,
    optimizer: OptimizerLike = "auto",
    budget: int = 100,
    seed: int = 0,
    progress: Progress = silent,
) -> MinimizeResult:
    """Minimize a function with any optimizer.

    Parameters
    ----------
    function
        With bounds it takes a 1-d array. Otherwise it takes the active parameters, and the fidelity if there
        is one, as keyword arguments. NaN, an infinity or None marks a failed evaluation, and the run goes on.
        An exception or Ctrl-C ends the run, and carries the result so far as ``partial_result``.
    space
        A (low, high) pair for each coordinate; a list of `Float`, `Integer` and `Axis`; or a `Space`.
    optimizer
        One of `names`, ``MODULE:CLASS``, a class or a `Recipe`.
    budget
        The number of full evaluations. An optimizer that has nothing left to try stops early.

    Examples
    --------
    >>> result = minimize(lambda x: (x[0] - 0.3) ** 2, [(0.0, 1.0)], optimizer="golden", budget=30)
    >>> result.best.round(3).tolist(), len(result.values)
    ([0.3], 30)
    """
    if not callable(function):
        raise InputError(f"function must be callable; got {function!r}.")
    check_count("seed", seed, most=2**32 - 1, least=0)
    recipe, limit = get(optimizer), Budget(budget)
    objective = _Objective(function, space)
    locate = partial(locate_values, objective.space)
    searcher = recipe.build(objective.space, seed, budget)
    try:
        for *_, spent in drive(searcher, objective.space, limit, locate, objective.evaluate):
            progress(recipe.name, int(spent), budget)
        return objective.result(recipe.name, recommended(searcher, locate))
    except BaseException as error:
        error.__dict__["partial_result"] = objective.result(recipe.name, None)
        error.add_note(
            f"The {len(objective.values)} finished evaluations are in this error's partial_result."
        )
        raise


def box(bounds: Sequence[Sequence[float]]) -> Space:
    """Return the space with a `Float` named x0, x1, ... for each (low, high) pair."""
    try:
        pairs = [(float(low), float(high)) for low, high in bounds]
    except (TypeError, ValueError):
        raise InputError(
            f"space must be (low, high) pairs, a list of Float, Integer and Axis, or a Space; got {bounds!r}."
        ) from None
    return Space([Float(f"x{i}", *pair) for i, pair in enumerate(pairs)])


class _Objective:
    """Calls the user's function, and remembers each call."""

    def __init__(self, function: Callable[..., float], space: Any) -> None:
        if isinstance(space, list | tuple) and any(isinstance(each, Parameter) for each in space):
            space = Space(space)
        self.function, self.named = function, isinstance(space, Space)
        self.space: Space = space if self.named else box(space)
        self.values: list[float] = []
        self.calls: list[tuple[Key, int]] = []
        self.incumbent: Incumbent[Key] = Incumbent()

    def configuration(self, key: Key, rung: int = -1) -> Configuration:
        values = {
            each.name: each.levels[value] if isinstance(each, Axis) else _KINDS[type(each)](value)
            for each, value in zip(self.space.parameters, key, strict=True)
            if value is not None
        }
        fidelity = self.space.fidelity
        return values | {fidelity.name: fidelity.levels[rung]} if fidelity else values

    def evaluate(self, key: Key, rung: int) -> tuple[float, float]:
        if self.named:
            value = _as_number(self.function(**self.configuration(key, rung)))
        else:
            value = _as_number(self.function(np.array(key, dtype=float)))
        self.values.append(value)
        self.calls.append((key, rung))
        loss = value if math.isfinite(value) else math.inf
        self.incumbent.observe(key, rung, loss)
        return loss, 1.0

    def result(self, name: str, chosen: Key | None) -> MinimizeResult:
        key = chosen or self.incumbent.key
        values = np.array(self.values)
        top = max((rung for called, rung in self.calls if called == key), default=0)
        there = [value for call, value in zip(self.calls, self.values, strict=True) if call == (key, top)]
        best = key and (self.configuration(key) if self.named else np.array(key, dtype=float))
        return MinimizeResult(
            optimizer=name,
            best=best,
            value=self.incumbent.loss if key == self.incumbent.key and key else _mean(there),
            evaluations=len(values),
            failed=int((~np.isfinite(values)).sum()),
            values=values,
            configurations=tuple(self.configuration(*call) for call in self.calls),
        )


_KINDS = {Float: float, Integer: int}


def _mean(values: list[float]) -> float:
    return sum(values) / len(values) if values else math.nan


def _as_number(value: Any) -> float:
    try:
        return math.nan if value is None else float(np.asarray(value).item())
    except (TypeError, ValueError):
        raise InputError(f"function must return one number; it returned {value!r}.") from None
