"""An analysis for the terminal."""

import textwrap
from collections.abc import Iterable

from hposcape.analysis import Analysis
from hposcape.report.analysis import tables
from hposcape.report.analysis.wording import answers, funnel
from hposcape.report.plain import WIDTH, aligned

_INDENT = " " * 13


def labelled(lines: Iterable[tuple[str, str]]) -> str:
    """Return paragraphs with a label in the margin. A label that repeats is given once."""
    paragraphs, last = [], None
    for label, text in lines:
        margin = _INDENT if label == last else f"{label:12} "
        paragraphs.append(
            textwrap.fill(
                text, WIDTH, initial_indent=margin, subsequent_indent=_INDENT, break_on_hyphens=False
            )
        )
        last = label
    return "\n".join(paragraphs)


def findings_text(result: Analysis) -> str:
    """Return the answers, the tables that go with them, and the notes."""
    lines = []
    for answer in answers(result):
        lines.append((answer.topic, f"{answer.headline} {answer.detail}"))
        lines += [(answer.topic, f"-> {answer.advice}")] if answer.advice else []
    blocks = [labelled(lines)]
    blocks += [aligned(table) for table in (tables.importance(result), tables.fidelities(result)) if table]
    blocks.append(labelled([("Funnel", funnel(result))]))
    blocks.append(labelled(("Note", note) for note in result.notes))
    return "\n\n".join(filter(None, blocks))
