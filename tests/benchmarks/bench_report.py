"""The analysis as text and as a page. The page grows with the axes, so the large grid has 11."""

import functools
import pickle
from pathlib import Path

from hposcape.report.analysis import summarize

from .common import SHAPES, cpu_time, measured_grid

timer = cpu_time


@functools.cache
def _summary(size):
    return pickle.loads(Path(f"{size}.pickle").read_bytes())


class Report:
    params = (list(SHAPES),)
    param_names = ("size",)

    def setup_cache(self):
        for size in SHAPES:
            Path(f"{size}.pickle").write_bytes(pickle.dumps(summarize(measured_grid(size))))

    def setup(self, size):
        self.summary = _summary(size)

    def time_text_and_json(self, size):
        repr(self.summary)
        self.summary.to_dict()

    def time_page(self, size):
        self.summary.to_html()

    def peakmem_page(self, size):
        self.summary.to_html()
