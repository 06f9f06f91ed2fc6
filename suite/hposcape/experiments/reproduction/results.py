"""Our figures beside the published ones."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from hposcape.scenarios.support import Record

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Figure(Record):
    """One cell of a table.

    Attributes
    ----------
    ours, published
        Shares are fractions. NaN is where nothing was left to test, and None where there is no figure.
    printed
        The published figure as the paper has it, in percent if it is a share.
    agrees
        Whether the two are within one unit of the last printed digit. None unless both exist and come
        from the same data.
    """

    table: str
    row: str
    column: str
    ours: float | bool | str | None
    published: float | bool | None
    printed: str | None
    agrees: bool | None


@dataclass(frozen=True, repr=False)
class Reproduction(Record):
    """The recomputed tables. Printing it shows them.

    Attributes
    ----------
    used, absent
        The scenarios that were analyzed, and those that would have needed a download.
    agreeing, compared
        How many figures agree, of those that come from the same data as the paper's.
    """

    citation: str
    used: tuple[str, ...]
    absent: tuple[str, ...]
    agreeing: int
    compared: int
    notes: tuple[str, ...]
    figures: tuple[Figure, ...]

    def to_frame(self) -> "pd.DataFrame":
        """Return one row for each figure."""
        import pandas as pd

        return pd.DataFrame([vars(figure) for figure in self.figures])

    def __repr__(self) -> str:
        from hposcape.report.reproduction import reproduction_text

        return reproduction_text(self)
