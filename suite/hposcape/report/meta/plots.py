"""Plots of the study. Each takes an optional matplotlib `ax`, and returns the one that it drew on."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from hposcape.experiments.meta_study.results import Estimate, MetaStudy, OptimizerStudy
from hposcape.report.meta.sections import step_name
from hposcape.report.style import BLUE, GREEN, GREY, ORANGE, axes_for, label
from hposcape.scenarios.support import InputError, check_choice

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SIZE = 4.4, 3.3
_GAIN = "gain in mean log10 regret"


def plot_gains(study: MetaStudy, optimizer: str, ax: "Axes | None" = None) -> "Axes":
    """Draw each family's gain from tuning on each problem, and from leaving it out, with 95% intervals."""
    result, ax = _start(study, optimizer, ax)
    families = result.families.values()
    for way, name, shift, colour in (
        ("own", "tuned on it", -0.12, ORANGE),
        ("left_out", "left out", 0.12, BLUE),
    ):
        gains = {i + shift: getattr(each, way).gain for i, each in enumerate(families) if getattr(each, way)}
        _draw_gains(ax, list(gains), list(gains.values()), "o", colour, name)
    _name_rows(ax, list(result.families))
    ax.legend(frameon=False, fontsize="small")
    return ax


def plot_transfer(study: MetaStudy, optimizer: str, ax: "Axes | None" = None) -> "Axes":
    """Draw the gain on each family of the settings tuned on each. An absent gain is in brackets."""
    result, ax = _start(study, optimizer, ax)
    scores = [[target.transfer[source] for target in result.families.values()] for source in result.families]
    gains = np.array([[score.gain.mean for score in row] for row in scores])
    limit = 1.6 * np.abs(gains).max() or 1.0  # keeps the colours pale behind the figures
    ax.imshow(gains, cmap="RdBu", vmin=-limit, vmax=limit, aspect="auto")
    for (row, column), gain in np.ndenumerate(gains):
        text = f"({gain:+.2f})" if scores[row][column].verdict == "absent" else f"{gain:+.2f}"
        ax.text(column, row, text, ha="center", va="center")
    names = [label(name, 14) for name in result.families]
    ax.set_xticks(range(len(names)), names)
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="used on (in brackets: absent)", ylabel="tuned on")
    return ax


def plot_ablation(study: MetaStudy, optimizer: str, family: str, ax: "Axes | None" = None) -> "Axes":
    """Draw the gain over the default after each step of the ablation, with 95% intervals."""
    result, ax = _start(study, optimizer, ax)
    check_choice("family", family, result.families)
    steps = result.families[family].ablation
    gains = [Estimate(0.0, 0.0, 0.0), *(step.score.gain for step in steps)]
    _draw_gains(ax, range(len(gains)), gains, "o-", BLUE)
    _name_rows(ax, ["the default", *(step_name(step.changes) for step in steps)])
    ax.set(title=f"{label(optimizer, 16)}, {label(family, 12)}", xlabel="gain so far")
    return ax


def plot_options(study: MetaStudy, optimizer: str, ax: "Axes | None" = None) -> "Axes":
    """Draw the loss along each option of the options grid, averaged over the others."""
    result, ax = _start(study, optimizer, ax)
    landscape = result.options.landscape
    for i, (axis, colour) in enumerate(zip(landscape.axes, (BLUE, ORANGE, GREEN), strict=False)):
        means = np.moveaxis(landscape.loss, i, 0).reshape(len(axis), -1).mean(axis=1)
        name = f"{label(axis.name)}: {label(axis.levels[0], 10)} to {label(axis.levels[-1], 10)}"
        ax.plot(np.linspace(0, 1, len(axis)), means, "o-", color=colour, label=name)
    ax.set_xticks([0, 1], ["first level", "last level"])
    ax.set_ylabel("mean log10 regret")
    ax.legend(frameon=False, fontsize="small")
    return ax


def plot_similarity(study: MetaStudy, optimizer: str, ax: "Axes | None" = None) -> "Axes":
    """Draw how much worse settings transfer against how far apart two problems' features are."""
    result, ax = _start(study, optimizer, ax)
    if (found := result.similarity) is None:
        raise InputError("This study has no family of at least four problems.")
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.scatter(found.distances, found.penalties, s=10, alpha=0.6, color=BLUE, linewidths=0)
    ax.set_xlabel(f"feature distance (r = {found.overall.correlation:+.2f}, p = {found.overall.p_value:.2g})")
    ax.set_ylabel("extra loss of the transfer")
    return ax


def _start(study: MetaStudy, optimizer: str, ax: "Axes | None") -> tuple[OptimizerStudy, "Axes"]:
    check_choice("optimizer", optimizer, study.optimizers)
    ax = axes_for(ax, *_SIZE)
    ax.set_title(label(optimizer))
    return study.optimizers[optimizer], ax


def _draw_gains(
    ax: "Axes", rows: Sequence[float], gains: Sequence[Estimate], form: str, colour: str, name: str = ""
) -> None:
    halves = [gain.upper - gain.mean for gain in gains]
    ax.errorbar([gain.mean for gain in gains], rows, xerr=halves, fmt=form, color=colour, label=name)


def _name_rows(ax: "Axes", names: Sequence[str]) -> None:
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.locator_params(axis="x", nbins=4)
    ax.set_yticks(range(len(names)), [label(name, 30) for name in names], fontsize="small")
    ax.set(ylim=(len(names) - 0.5, -0.5), xlabel=_GAIN)
