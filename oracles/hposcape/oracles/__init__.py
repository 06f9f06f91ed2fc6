"""What is true: landscapes with known answers, noise, and the kit that judges landscape tests."""

from hposcape.oracles.families import (
    FAMILIES,
    NULLS,
    ShapeError,
    cliffs,
    flat,
    interactions,
    linear,
    max_affine,
    needle,
    one_pass_trap,
    plateaus,
    pure_noise,
    quadratic,
    rastrigin,
    separable,
    spectrum,
    trench,
    wells,
    winding_valley,
)
from hposcape.oracles.grids import grid
from hposcape.oracles.noise import NOISES, Noise
from hposcape.oracles.oracle import Mode, Oracle, Truth

__all__ = [
    "FAMILIES",
    "NOISES",
    "NULLS",
    "Mode",
    "Noise",
    "Oracle",
    "ShapeError",
    "Truth",
    "cliffs",
    "flat",
    "grid",
    "interactions",
    "linear",
    "max_affine",
    "needle",
    "one_pass_trap",
    "plateaus",
    "pure_noise",
    "quadratic",
    "rastrigin",
    "separable",
    "spectrum",
    "trench",
    "wells",
    "winding_valley",
]
