"""What a landscape is, how it is stored, the catalog of scenarios, and readers for tuning results."""

from hposcape.scenarios.axis import Axis
from hposcape.scenarios.catalog import Entry, entries, expand, load, names
from hposcape.scenarios.intervals import Interval
from hposcape.scenarios.landscape import Landscape
from hposcape.scenarios.readers import Part, Reading, read
from hposcape.scenarios.support import InputError

__all__ = [
    "Axis",
    "Entry",
    "InputError",
    "Interval",
    "Landscape",
    "Part",
    "Reading",
    "entries",
    "expand",
    "load",
    "names",
    "read",
]
