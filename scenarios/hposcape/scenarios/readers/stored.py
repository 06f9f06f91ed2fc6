"""A reading in a landscape's provenance, and back, so that `import` loses nothing."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hposcape.scenarios.axis import Axis
from hposcape.scenarios.landscape import Landscape
from hposcape.scenarios.readers.reading import Best, Cause, Failures, Parameter, Part, Reading
from hposcape.scenarios.support import Floats, InputError, jsonable

_LISTED_TIES = 10


def _parameter_of(axis: Axis) -> Parameter:
    return Parameter(axis.name, axis.levels, "categorical" if axis.categorical else axis.scale)


def is_tie(values: Any, best: float) -> Any:
    """Tell which values equal the best but for the rounding of a sum."""
    return np.isclose(values, best, rtol=1e-12, atol=0)


def find_best(
    loss: Floats,
    bounds: tuple[Floats, Floats] | None,
    configuration: Callable[[int], dict[str, Any]],
    maximize: bool,
) -> Best:
    """Return the first least of the flat `loss` with its ties. `bounds` is None if the noise is unknown."""
    first = int(np.argmax(loss == np.nanmin(loss)))
    same = is_tie(loss, loss[first])
    others = [int(cell) for cell in np.flatnonzero(same)[: _LISTED_TIES + 1] if cell != first]
    near = None if bounds is None else int(((bounds[0] <= bounds[1][first]) & ~np.isnan(loss) | same).sum())
    value = float(0.0 - loss[first] if maximize else loss[first])
    tied = tuple(map(configuration, others[:_LISTED_TIES]))
    return Best(configuration(first), value, int(same.sum()), tied, near)


def describe_repeats(counts: Any, paired: bool, origin: str, interval: object) -> str:
    """Return how many values the measured cells have, where they come from, and their interval."""
    least, most = int(counts[counts > 0].min()), int(counts.max())
    if most == 1:
        return f"none: one value a configuration; interval: {interval}"
    number = f"{most}" if least == most else f"{least} to {most}"
    return f"{number} a configuration{origin}, {'paired' if paired else 'not paired'}; interval: {interval}"


def provenance_of(reading: Reading, part: Part) -> dict[str, Any]:
    """Return the facts that the arrays of a part's landscape do not hold."""
    whole, own = vars(reading), vars(part)
    facts = {key: whole[key] for key in ("format", "rows", "constants", "left_out", "notes", "failures")}
    facts["part"] = {key: own[key] for key in ("label", "group", "fixed", "tried", "repeats", "notes")}
    facts["interval"] = str(part.landscape.interval) if part.landscape else None
    return {"source": reading.source, "reading": jsonable(facts)}


def reading_of(landscape: Landscape, source: str) -> Reading:
    """Return the reading of a scenario, with what `import` understood if that is where it came from."""
    try:
        facts = landscape.provenance.get("reading", {})
        part = _part(landscape, facts)
        failures = facts.get("failures", {})
        causes = tuple(Cause(**cause) for cause in failures.get("causes", ()))
        origin = f", from {landscape.provenance['source']}: {facts['format']}" if facts else ""
        return Reading(
            source, f"scenario{origin}", facts.get("rows"), landscape.metric, landscape.maximize,
            part.parameters, dict(facts.get("constants", {})), tuple(facts.get("left_out", ())),
            tuple(facts.get("notes", ())), Failures(**failures | {"causes": causes}), part.best, (part,),
        )  # fmt: skip
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{source}: the entry 'reading' of its provenance is damaged: {error}") from error


def _part(landscape: Landscape, facts: dict[str, Any]) -> Part:
    own = facts.get("part", {})
    measured, fixed = int(landscape.measured.sum()), dict(own.get("fixed", {}))
    noise = (
        None if landscape.interval.method == "none" else (landscape.lower.ravel(), landscape.upper.ravel())
    )
    best = find_best(
        landscape.loss.ravel(), noise, lambda cell: landscape.configuration(cell) | fixed, landscape.maximize
    )
    repeats = describe_repeats(landscape.counts, landscape.paired, "", landscape.interval)
    if facts.get("interval") == str(landscape.interval):
        repeats = own["repeats"]
    return Part(
        own.get("label", ""), own.get("group", {}), tuple(map(_parameter_of, landscape.axes)), fixed,
        landscape.size, own.get("tried", measured), measured, repeats, best, tuple(own.get("notes", ())),
        landscape=landscape,
    )  # fmt: skip
