"""The study as plain text."""

from hposcape.experiments.meta_study.results import MetaStudy
from hposcape.report.meta.sections import introduction, sections, settings_lines
from hposcape.report.plain import aligned, wrapped


def study_text(study: MetaStudy) -> str:
    """Return the report that ``hposcape meta`` prints."""
    parts = ["\n".join(map(wrapped, introduction(study)))]
    parts += [
        f"{each.title}\n{wrapped(each.note)}\n{aligned(each.table, each.labels)}" for each in sections(study)
    ]
    parts.append(
        "\n".join(["Settings tuned on each family", *(wrapped(line, "  ") for line in settings_lines(study))])
    )
    return "\n\n".join(parts)
