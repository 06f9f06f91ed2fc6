"""Scenarios by name."""

import os
from pathlib import Path
from typing import Any

from hposcape.scenarios.hdf5 import read_scenario
from hposcape.scenarios.landscape import Landscape

DATA = Path(__file__).parent / "data"


def names() -> list[str]:
    """Return the names of the packaged scenarios."""
    return sorted(path.relative_to(DATA).with_suffix("").as_posix() for path in DATA.glob("*/*.h5"))


def load(source: str | os.PathLike[str], **options: Any) -> Landscape:
    """Return a scenario, given its name or the path of its file."""
    return read_scenario(DATA / f"{source}.h5" if source in names() else source)
