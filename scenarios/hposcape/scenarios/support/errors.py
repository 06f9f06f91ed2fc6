"""The one error that stands for bad input, and the checks that raise it."""

import difflib
import functools
import numbers
from collections.abc import Callable, Collection
from typing import Any, cast

from hposcape.scenarios.support.types import Function


class InputError(ValueError):
    """The caller's input is at fault. The command line prints the message and exits with status 2."""


def nearest_hint(name: str, known: Collection[str]) -> str:
    """Return " Did you mean ...?" for the known name nearest to `name`, or "" if none is near."""
    near = [other for other in known if name and name.lower() == other.lower().rpartition("/")[2]]
    near = near or difflib.get_close_matches(name, known, n=1, cutoff=0.5)
    return f" Did you mean {near[0]!r}?" if near else ""


def check_choice(argument: str, value: object, allowed: Collection[str]) -> None:
    """Raise `InputError` unless `value` is one of `allowed`."""
    if value not in allowed:
        hint = nearest_hint(str(value), allowed)
        raise InputError(f"{argument} must be one of {', '.join(allowed)}; got {value!r}.{hint}")


def check_count(argument: str, value: object, *, least: int = 1, most: int | None = None) -> None:
    """Raise `InputError` unless `value` is a whole number within the bounds."""
    if (
        not isinstance(value, numbers.Integral)
        or int(value) < least
        or (most is not None and int(value) > most)
    ):
        allowed = f"of at least {least}" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{argument} must be a whole number {allowed}; got {value!r}.")


def takes(argument: str, kind: type, advice: str) -> Callable[[Function], Function]:
    """Return a decorator that raises `InputError` unless the first argument, so named, is of this `kind`."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def checked(*args: Any, **kwargs: Any) -> Any:
            given = args[0] if args else kwargs.get(argument)
            if not isinstance(given, kind):
                raise InputError(
                    f"{argument} must be of type {kind.__name__}, not {type(given).__name__}. {advice}"
                )
            return function(*args, **kwargs)

        return cast(Function, checked)

    return decorate
