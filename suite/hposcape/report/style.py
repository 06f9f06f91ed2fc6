"""What all plots share: colours, a place to draw, and labels that stay text."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#8a8f98"


def axes_for(ax: "Axes | None", width: float = 6.0, height: float = 3.6) -> "Axes":
    """Return `ax`, or axes on a new figure that pyplot does not hold. Its `figure` can be saved or shown."""
    if ax is None:
        from matplotlib.figure import Figure

        ax = Figure(figsize=(width, height), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label(value: Any, width: int = 28) -> str:
    """Return a user's value as one short line that matplotlib does not take for mathematics."""
    text = " ".join((f"{value:.4g}" if isinstance(value, float) else str(value)).split())
    if len(text) > width:  # long names tend to differ at their ends
        text = f"{text[: width // 2]}…{text[len(text) - (width - 1) // 2 :]}"
    return text.replace("$", r"\$")
