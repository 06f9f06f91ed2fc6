"""A comparison as plain text."""

import textwrap

from hposcape.experiments.comparison_result import Comparison
from hposcape.report.comparison import wording

WIDTH = 110


def comparison_text(result: Comparison) -> str:
    """Return the report that ``hposcape compare`` prints."""
    scores = wording.placed(wording.score_table(result.optimizers))
    parts = [_wrapped(wording.setup(result)), _aligned(scores), _wrapped(wording.LEGEND)]
    if failures := wording.failure_sentences(result):
        parts.append("Failed runs, which rank last:\n" + "\n".join(_wrapped(line, "  ") for line in failures))
    parts.append(
        f"Mean log10 regret by {result.budget.unit} (95% band):\n{_aligned(wording.curve_table(result))}"
    )
    if result.tests:
        wins = [f"{name} beats {', '.join(others)}" for name, others in wording.beaten(result).items()]
        parts.append(
            "\n".join([_wrapped(wording.friedman_sentence(result)), *(_wrapped(w, "  ") for w in wins)])
        )
    parts.append(f"Mean rank on each scenario:\n{_aligned(wording.scenario_table(result))}")
    return "\n\n".join([*parts, *map(_wrapped, result.notes)])


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=indent, subsequent_indent=indent * 2, break_on_hyphens=False
    )


def _aligned(table: wording.Table) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in table)
