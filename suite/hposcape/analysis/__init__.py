"""The landscape methods. `analyze` runs them all, and docs/methods.md defines them."""

from hposcape.analysis._analyze import Analysis, analyze
from hposcape.analysis._confidence import Verdict
from hposcape.analysis._convexity import (
    ConvexityCounts,
    ConvexityResult,
    Witness,
    convex_envelope,
    convexity,
    rejects_convexity,
)
from hposcape.analysis._fanova import Effect, FanovaResult, FanovaUncertainty, fanova
from hposcape.analysis._fdc import FdcResult, fdc
from hposcape.analysis._fidelity import FidelityResult, Rung, fidelity
from hposcape.analysis._modes import Clustering, Mode, ModesResult, modes
from hposcape.analysis._one_pass import OnePassResult, one_pass
from hposcape.analysis._parameters import Parameter
from hposcape.analysis._partials import PartialsResult, partials
from hposcape.analysis._sensitivity import is_interesting
from hposcape.analysis._slices import Slice, SlicesResult, slices
from hposcape.analysis._smallest import SmallestIntervalResult, smallest_interval
from hposcape.analysis._ties import Best, TiesResult, best, ties
from hposcape.analysis._unimodality import (
    UnimodalityCounts,
    UnimodalityResult,
    certifying_path,
    rejects_unimodality,
    unimodality,
    unreachable,
)

__all__ = [
    "Analysis",
    "Best",
    "Clustering",
    "ConvexityCounts",
    "ConvexityResult",
    "Effect",
    "FanovaResult",
    "FanovaUncertainty",
    "FdcResult",
    "FidelityResult",
    "Mode",
    "ModesResult",
    "OnePassResult",
    "Parameter",
    "PartialsResult",
    "Rung",
    "Slice",
    "SlicesResult",
    "SmallestIntervalResult",
    "TiesResult",
    "UnimodalityCounts",
    "UnimodalityResult",
    "Verdict",
    "Witness",
    "analyze",
    "best",
    "certifying_path",
    "convex_envelope",
    "convexity",
    "fanova",
    "fdc",
    "fidelity",
    "is_interesting",
    "modes",
    "one_pass",
    "partials",
    "rejects_convexity",
    "rejects_unimodality",
    "slices",
    "smallest_interval",
    "ties",
    "unimodality",
    "unreachable",
]
