"""The results table as CSV and as LaTeX."""

import csv
import math
from collections.abc import Mapping
from html.entities import name2codepoint
from typing import TYPE_CHECKING

from hposcape.experiments.comparing.scoring import Score
from hposcape.scenarios.support.text import printable

if TYPE_CHECKING:
    import pandas as pd

_STARTS_A_FORMULA = ("=", "+", "-", "@")
_ONLY_IN_MATH = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi "
    "chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega le ge ne"
)
"""pdfLaTeX stops at these characters, which names such as that of an evolution strategy have."""
_IN_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {chr(name2codepoint[name]): rf"\ensuremath{{\{name}}}" for name in _ONLY_IN_MATH.split()}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"`": r"\textasciigrave{}", "'": r"\textquotesingle{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "-": "{-}", "[": "{[}", "*": "{*}"}
)  # braces keep hyphens from joining, and a row's first character from being an argument of the line break
_HEADER = (
    "optimizer", "seeds", "mean rank", "final regret", r"95\% interval", r"anytime $\log_{10}$ regret",
    r"95\% interval", "solved",
)  # fmt: skip


def csv_text(frame: "pd.DataFrame") -> str:
    """Return a frame with labels as its index. One that a spreadsheet would run gets an apostrophe first."""
    return str(
        frame.rename(index=_spreadsheet_text).to_csv(quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    )


def _spreadsheet_text(label: str) -> str:
    label = printable(label)
    return f"'{label}" if label.lstrip().startswith(_STARTS_A_FORMULA) else label


def latex_text(scores: Mapping[str, Score], comments: list[str]) -> str:
    """Return a ``tabular`` for the package booktabs, after some lines of comment."""
    rows = [" & ".join(row) + r" \\" for row in (_HEADER, *(_row(*each) for each in scores.items()))]
    lines = [
        *(f"% {printable(comment)}" for comment in comments),
        rf"\begin{{tabular}}{{l{'r' * (len(_HEADER) - 1)}}}", r"\toprule", rows[0], r"\midrule", *rows[1:],
        r"\bottomrule", r"\end{tabular}",
    ]  # fmt: skip
    return "\n".join(lines) + "\n"


def _row(name: str, score: Score) -> list[str]:
    failed = f" ({score.failed} failed)" if score.failed else ""
    return [
        printable(name).translate(_IN_LATEX) + failed,
        str(score.seeds),
        _math(".2f", score.mean_rank),
        _math("#.3g", score.final_regret),
        _math("#.3g", *score.final_regret_interval),
        _math(".2f", score.anytime_log_regret),
        _math(".2f", *score.anytime_log_regret_interval),
        rf"${100 * score.solved_share:.0f}\%$",
    ]


def _math(form: str, *values: float) -> str:
    """Return a number or an interval, or a dash if there is none."""
    if not all(map(math.isfinite, values)):
        return "--"
    parts = (format(value, form).partition("e") for value in values)
    numbers = [
        digits.rstrip(".") + (rf" \cdot 10^{{{int(power)}}}" if power else "") for digits, _, power in parts
    ]
    return f"${numbers[0]}$" if len(numbers) == 1 else f"$[{', '.join(numbers)}]$"
