"""Finding the function or class that a user names as MODULE:NAME."""

import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hposcape.scenarios.support.errors import InputError


def resolve_callable(name: str) -> Callable[..., Any]:
    """Import `module:name`, looking in the working folder too, as ``python -m`` does."""
    module, _, attribute = name.partition(":")
    if not module or not attribute:
        raise InputError(f"Expected MODULE:NAME, such as mymodule:my_function; got {name!r}.")
    folder = str(Path.cwd())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        found = pkgutil.resolve_name(f"{module.removesuffix('.py').replace('/', '.')}:{attribute}")
    except Exception as error:  # importing runs the user's module, which may raise anything
        raise InputError(f"Cannot import {name}: {type(error).__name__}: {error}") from error
    if not callable(found):
        raise InputError(f"{name} is a {type(found).__name__}, not a function or class.")
    return found
