"""What a landscape is, how it is stored, and the catalog of scenarios."""

from hposcape.scenarios.axis import Axis
from hposcape.scenarios.catalog import load, names
from hposcape.scenarios.intervals import Interval
from hposcape.scenarios.landscape import Landscape
from hposcape.scenarios.support import InputError

__all__ = ["Axis", "InputError", "Interval", "Landscape", "load", "names"]
