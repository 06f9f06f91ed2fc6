"""Each check has a subject that breaks it."""

import random

import numpy as np
import pytest

from hposcape.oracles import optimizer_checks as checks
from hposcape.scenarios.space import Integer, Space


class Sound:
    def __init__(self, space, seed):
        self.space, self.rng, self.told = space, np.random.default_rng(seed), []

    def ask(self):
        return self.space.sample(self.rng)

    def tell(self, configuration, loss):
        self.told.append((loss, configuration))


class IgnoresConditions(Sound):
    def ask(self):
        return dict(self.space.defaults)


class Unseeded(Sound):
    def __init__(self, space, seed):
        super().__init__(space, None)


class GlobalState(Sound):
    def __init__(self, space, seed):
        super().__init__(space, seed)
        random.seed(seed)

    def ask(self):
        return self.space.decode([random.random() for _ in self.space.names])[0]


class OneAtATime(Sound):
    def ask(self):
        self.last = super().ask()
        return self.last

    def tell(self, configuration, loss):
        del self.last


class Rounds(Sound):
    def tell(self, configuration, loss):
        round(loss)


class Normalizes(Sound):
    def ask(self):
        if len(self.told) > 3:
            self.scale = 1 / (max(loss for loss, _ in self.told) - min(loss for loss, _ in self.told))
        return super().ask()


class Maximizes(Sound):
    def ask(self):
        return dict(max(self.told, key=lambda pair: pair[0])[1]) if len(self.told) > 5 else super().ask()


class RecommendsAtRandom(Sound):
    def recommend(self):
        return self.space.sample(self.rng)


class WrongDefault(Sound):
    options = Space([Integer("skip", 0, 9)], default={"skip": 3})

    def __init__(self, space, seed, skip=0):
        super().__init__(space, seed + skip)


BROKEN = {
    checks.check_stays_in_space: (IgnoresConditions, "left the space: 'depth' does not apply"),
    checks.check_same_seed_same_trials: (Unseeded, "seed 1 differ"),
    checks.check_instances_share_nothing: (GlobalState, "Another instance"),
    checks.check_pending_evaluations: (OneAtATime, "4 pending"),
    checks.check_failed_evaluations: (Rounds, "OverflowError"),
    checks.check_constant_losses: (Normalizes, "ZeroDivisionError"),
    checks.check_minimizes: (Maximizes, "seems to maximize"),
    checks.check_recommendation: (RecommendsAtRandom, "changed the run"),
    checks.check_options: (WrongDefault, "options.default"),
}


@pytest.mark.parametrize("check", checks.CHECKS)
def test_each_check_passes_a_sound_optimizer_and_catches_its_fault(check):
    check(Sound)
    subject, message = BROKEN[check]
    with pytest.raises(AssertionError, match=message):
        check(subject)


def test_check_optimizer_lists_every_failed_check():
    with pytest.raises(AssertionError, match="1 of 9 checks failed:\ncheck_failed_evaluations"):
        checks.check_optimizer(Rounds)
