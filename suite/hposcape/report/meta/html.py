"""The study as one HTML page."""

from collections.abc import Iterable
from typing import Any

from hposcape.experiments.meta_study.results import MetaStudy
from hposcape.report.meta import plots, sections
from hposcape.report.page import picture, render


def study_page(study: MetaStudy) -> str:
    """Return the page: each section with its plots."""
    names = list(study.optimizers)
    drawn: list[Iterable[Any]] = [
        [],
        [plots.plot_gains(study, name) for name in names],
        [plots.plot_transfer(study, name) for name in names],
        [plots.plot_ablation(study, name, family) for name, family, _ in sections.cells(study)],
        [plots.plot_options(study, name) for name in names],
        [plots.plot_similarity(study, name) for name in names if study.optimizers[name].similarity],
        [],
    ]
    pictures = [[(ax.get_title(), picture(ax.figure)) for ax in group] for group in drawn]
    return render(
        "meta.html",
        title="Tuning the optimizer",
        introduction=sections.introduction(study),
        sections=zip([*sections.sections(study), sections.problem_section(study)], pictures, strict=True),
        settings=sections.settings_lines(study),
    )
