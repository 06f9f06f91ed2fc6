"""The analysis as text and as a page. Both grow with the axes, of which the large input has 9."""

import functools
from pathlib import Path

import cloudpickle

from hposcape import scenarios
from hposcape.report.analysis import summarize

from .common import cpu_time, measured_grid

timer = cpu_time

SOURCES = {
    "small": lambda: measured_grid("small"),
    "large": lambda: scenarios.load("fcnet/protein_structure"),
}


@functools.cache
def _summary(size):
    return cloudpickle.loads(Path(f"{size}.pickle").read_bytes())


class Report:
    params = (list(SOURCES),)
    param_names = ("size",)

    def setup_cache(self):
        for size, source in SOURCES.items():
            Path(f"{size}.pickle").write_bytes(cloudpickle.dumps(summarize(source())))

    def setup(self, size):
        self.summary = _summary(size)

    def time_text_and_json(self, size):
        repr(self.summary)
        self.summary.to_dict()

    def time_page(self, size):
        self.summary.to_html()

    def peakmem_page(self, size):
        self.summary.to_html()
