"""What to say when an optional dependency is missing."""

import importlib.util
import shlex

from hposcape.scenarios.support import InputError


def require(module: str, extra: str, purpose: str) -> None:
    """Raise `InputError` unless `module` is installed.

    The message names the packages of the extra, as that command is right however hposcape was installed.
    """
    if importlib.util.find_spec(module) is not None:
        return
    from importlib.metadata import requires

    lines = (line.partition(";") for line in requires("hposcape") or ())
    packages = [package.strip() for package, _, marker in lines if marker.split()[-1:] == [f"'{extra}'"]]
    raise InputError(
        f"{purpose} needs {module}, from the extra {extra!r}. Run: pip install {shlex.join(packages)}"
    )
