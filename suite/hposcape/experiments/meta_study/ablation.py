"""Ablation (Fawcett and Hoos 2016): the greedy path from the default to the tuned settings."""

from collections.abc import Sequence

from hposcape.experiments.meta_study.racing import History, race, race_order
from hposcape.experiments.meta_study.searches import Search, settings_key
from hposcape.scenarios.space import Configuration, Space

MAX_STEPS = 6
_SEEDS = 4


def ablation_path(
    space: Space, target: Configuration, problems: Sequence[str], seed: int
) -> Search[list[Configuration]]:
    """Return the settings after each step from the default to `target`.

    A step changes the option whose change helps most, found by a race. An option that only applies after
    that change takes its tuned value with it. The step `MAX_STEPS` makes all the changes that are left.
    """
    default, history = space.default, History()
    values = target | default
    remaining = [name for name in target if settings_key(values[name]) != settings_key(target[name])]
    path: list[Configuration] = []
    while remaining and len(path) < MAX_STEPS - 1:
        entrants = [space.complete(values | {name: target[name]}) for name in remaining]
        instances = race_order(problems, max(_SEEDS, 16 // len(problems)), seed, len(path))
        path.append((yield from race(history, entrants, instances, max(len(problems), 4))))
        name = remaining.pop(entrants.index(path[-1]))
        values[name] = target[name]
    return [*path, target] if remaining else path


def changes(before: Configuration, after: Configuration) -> Configuration:
    """Return the options that `after` sets otherwise than `before`, with their new values."""
    return {
        name: value
        for name, value in after.items()
        if name not in before or settings_key(before[name]) != settings_key(value)
    }
