"""The scenario file."""

from hposcape import scenarios

from .common import SHAPES, cpu_time, measured_grid

timer = cpu_time


class ScenarioFile:
    params = (list(SHAPES),)
    param_names = ("size",)

    def setup_cache(self):
        for size in SHAPES:
            measured_grid(size).save(f"{size}.h5")

    def setup(self, size):
        self.landscape = scenarios.load(f"{size}.h5")

    def time_load(self, size):
        scenarios.load(f"{size}.h5")

    def time_save(self, size):
        self.landscape.save("copy.h5", overwrite=True)

    def peakmem_load_and_save(self, size):
        self.time_save(size)

    def track_sum_of_upper_bounds(self, size):
        return float(self.landscape.upper.sum())
