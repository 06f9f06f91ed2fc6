"""Is the landscape of an optimizer's own options as benign as those that it searches?"""

import itertools
from collections.abc import Sequence

import numpy as np

from hposcape import analysis
from hposcape.experiments.meta_study.questions import Plan
from hposcape.experiments.meta_study.results import AblationStep, OptionsLandscape
from hposcape.experiments.meta_study.searches import Search
from hposcape.scenarios import Axis, Landscape
from hposcape.scenarios.parameters import Parameter, from_unit
from hposcape.scenarios.space import Space

_OPTIONS = 3
_LEVELS = 4
_SEEDS_SHARE = 6


def grid_axes(space: Space, ablation: Sequence[AblationStep]) -> list[Axis]:
    """Return axes for a few options: ordered ones first, and those by what they gained in the ablation."""
    gains = {next(iter(step.changes), ""): step.gain.mean for step in ablation}
    options = [space[name] for name in space.default]
    options.sort(key=lambda each: (isinstance(each, Axis) and each.categorical, -gains.get(each.name, 0.0)))
    return list(map(_axis, options[:_OPTIONS]))


def _axis(option: Parameter) -> Axis:
    if isinstance(option, Axis) and option.categorical:
        return option
    levels = dict.fromkeys(from_unit(option, np.linspace(0, 1, _LEVELS)))
    scale = option.scale if isinstance(option, Axis) else "log" if option.log else "linear"
    return Axis(option.name, levels, scale)


def measure_grid(plan: Plan, axes: Sequence[Axis], problems: Sequence[str]) -> Search[Landscape]:
    """Measure the grid, with the other options at their defaults. A repeat is a problem with a seed.

    Each repeat is shifted to the same mean, as the problems' difficulty is no noise of the comparison.
    """
    names = [axis.name for axis in axes]
    cells = itertools.product(*(axis.levels for axis in axes))
    settings = [plan.space.complete(dict(zip(names, cell, strict=True))) for cell in cells]
    seeds = plan.seeds if len(problems) == 1 else max(plan.seeds // _SEEDS_SHARE, 1)
    losses = (yield from plan.score(settings, problems, seeds)).reshape(len(settings), -1)
    samples = (losses - losses.mean(axis=0) + losses.mean()).reshape(*map(len, axes), -1)
    return Landscape.from_samples(axes, samples, paired=True, metric="log10 regret")


def analyze_grid(landscape: Landscape, family: str) -> OptionsLandscape:
    """Analyze a measured grid."""
    found = analysis.analyze(landscape)
    return OptionsLandscape(
        family,
        {axis.name: axis.levels for axis in landscape.axes},
        landscape.configuration(landscape.best),
        found.unimodality.verdict if found.unimodality else None,
        found.convexity.verdict if found.convexity else None,
        found.fdc.pearson if found.fdc else None,
        found.fanova.by_order[0] if found.fanova else None,
        landscape,
        found,
    )
