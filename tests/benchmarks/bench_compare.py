"""Look-ups, the harness and whole comparisons."""

import numpy as np

from hposcape import scenarios

from .common import cpu_time

try:
    from hposcape.experiments import compare, run_optimizer
    from hposcape.experiments.lookup import Lookup
    from hposcape.experiments.problems import as_problem
except ImportError:
    compare = None

timer = cpu_time

PROTEIN = "fcnet/protein_structure"


class Harness:
    def setup(self):
        if compare is None:
            raise NotImplementedError
        self.problem = as_problem(PROTEIN)
        self.lookup = Lookup(self.problem.landscape)
        self.rows = np.random.default_rng(0).integers(self.lookup.shape, size=(1_000_000, 9))
        self.cells = [tuple(row) for row in self.rows[:100_000].tolist()]
        self.lookup.batch(self.rows[:1])

    def time_single_lookups(self):
        list(map(self.lookup, self.cells))

    def time_batched_lookups(self):
        self.lookup.batch(self.rows)

    def time_ask_and_tell(self):
        run_optimizer("grid", self.problem, 10_000)

    def track_golden_section_regret(self):
        runs = [run_optimizer("golden", self.problem, 100, seed) for seed in range(10)]
        return float(np.mean([run.regret[-1] for run in runs]) / self.problem.scale)


class Comparison:
    def setup(self):
        if compare is None:
            raise NotImplementedError
        self.landscape = scenarios.load(PROTEIN)

    def time_small(self):
        compare("function/branin", ["random", "local"], budget=20, seeds=10, jobs=1)

    def time_large(self):
        compare(self.landscape, ["random"], budget=100, seeds=400, verdicts=False, jobs=1)

    def peakmem_large(self):
        self.time_large()
