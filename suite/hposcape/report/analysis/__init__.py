"""The analysis of a landscape as text, plots and a page."""

from hposcape.report.analysis.plots import (
    plot_fidelity,
    plot_importance,
    plot_interactions,
    plot_line,
    plot_modes,
    plot_plane,
)
from hposcape.report.analysis.summary import Summary, summarize

__all__ = [
    "Summary",
    "plot_fidelity",
    "plot_importance",
    "plot_interactions",
    "plot_line",
    "plot_modes",
    "plot_plane",
    "summarize",
]
