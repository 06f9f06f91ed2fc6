"""How the user's function is called, and how a change in it is noticed."""

import functools
import inspect
import io
import tokenize
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hposcape.experiments.collecting.grid import Grid
from hposcape.experiments.runner.outcomes import TaskError
from hposcape.scenarios import InputError

_REPEAT_NAMES = ("seed", "random_state", "random_seed", "fold", "repeat")
_LAYOUT = (tokenize.COMMENT, tokenize.NL)


@dataclass(frozen=True)
class Evaluate:
    """The task: call the function, and return its `count` values and, if it gives them, their costs."""

    function: Callable[..., Any]
    metric: str
    count: int

    def __call__(self, arguments: dict[str, Any]) -> dict[str, list[float]]:
        answer = self.function(**arguments)
        if not isinstance(answer, Mapping):
            answer = {self.metric: answer}
        if self.metric not in answer:
            raise TaskError(f"The function returned the keys {list(answer)}, and not {self.metric!r}.")
        result = {"values": self._numbers(answer[self.metric])}
        if not np.isfinite(result["values"]).any():
            raise TaskError(f"The function returned {answer[self.metric]}.")
        if "cost" in answer and self.metric != "cost":
            result["costs"] = self._numbers(answer["cost"])
            if not all(0 <= cost < np.inf for cost in result["costs"]):
                raise TaskError(f"A cost is a number of seconds; the function returned {answer['cost']}.")
        return result

    def _numbers(self, answer: Any) -> list[float]:
        array = np.asarray(answer)
        if array.dtype.kind not in "biuf" or array.size != self.count:
            wanted = "a number" if self.count == 1 else f"{self.count} numbers, one for each fidelity"
            hint = " Does it lack a return statement?" if answer is None else ""
            raise TaskError(f"The function must return {wanted}; it returned {answer!r:.200}.{hint}")
        return list(map(float, array.flat))


def repeat_argument(function: Callable[..., Any], grid: Grid) -> str | None:
    """Return the argument that takes the repeat's number, after checking that the function fits the grid."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError) as error:
        raise InputError(f"function must take keyword arguments; got {function!r}.") from error
    taken = [*grid.arguments, *getattr(function, "keywords", ())]
    free = [name for name in _REPEAT_NAMES if name in signature.parameters and name not in taken]
    repeat = grid.repeat or next(iter(free), None)
    names = [*grid.arguments, *filter(None, [repeat])]
    try:
        signature.bind(**dict.fromkeys(names))
    except TypeError as error:
        raise InputError(
            f"The grid gives the keyword arguments {', '.join(names)}, "
            f"which do not fit {function_name(function)}{signature}: {error}."
        ) from error
    if grid.paired and grid.repeats > 1 and repeat is None:
        raise InputError(
            "Paired repeats need an argument for the repeat's number: "
            f"call it {', '.join(_REPEAT_NAMES)}, or name it with the grid's setting repeat."
        )
    return repeat


def function_name(function: Callable[..., Any]) -> str:
    """Return the name of a function, of the one inside a partial, or of a callable object's class."""
    return _definition(function).__qualname__


def fingerprint(function: Callable[..., Any]) -> str:
    """Return a digest of the function's own source, less comments, and of the arguments bound to it."""
    import joblib

    try:
        source = io.StringIO(inspect.getsource(_definition(function)))
        tokens = tokenize.generate_tokens(source.readline)
        code = [token.string for token in tokens if token.type not in _LAYOUT]
    except (OSError, TypeError, tokenize.TokenError):  # typed at a prompt, or compiled
        code = [function_name(function)]
    bound = (function.args, function.keywords) if isinstance(function, functools.partial) else None
    return str(joblib.hash((" ".join(code), _plain(bound))))


def _plain(bound: Any) -> Any:
    """Keep the data among bound arguments. Other objects have no form that is the same in every process."""
    if isinstance(bound, Mapping):
        return {key: _plain(item) for key, item in bound.items()}
    if isinstance(bound, list | tuple):
        return list(map(_plain, bound))
    if hasattr(bound, "__array__"):
        return np.asarray(bound)
    return bound if isinstance(bound, str | int | float | None) else type(bound).__qualname__


def _definition(function: Any) -> Any:
    while isinstance(function, functools.partial):
        function = function.func
    return function if hasattr(function, "__qualname__") else type(function)
