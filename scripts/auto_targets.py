"""Measure `auto` beside its peers, and without each of its parts: the tables of docs/auto.md.

    python scripts/auto_targets.py FOLDER held-out|synthetic|ablation [--seeds N] [OPTIMIZER ...]

The runs stay in FOLDER, so the command resumes. The peers need the extras optuna-gp and smac.
The split below was fixed before the first experiment. Nothing is developed on a held-out task.
"""

from bayes_targets import BUDGETS

from hposcape import scenarios

OWN = sorted(scenarios.expand(["svm/*", "xgboost/*"]))
DEVELOPMENT = [
    *(f"fcnet/{task}" for task in ("protein_structure", "slice_localization")),
    *(f"hpobench/{task}" for task in ("australian", "car", "kc1", "phoneme")),
    "nasbench201/cifar10",
    *OWN[1::2],
]
HELD_OUT = [
    *(f"fcnet/{task}" for task in ("naval_propulsion", "parkinsons_telemonitoring")),
    *(f"hpobench/{task}" for task in ("blood_transfusion", "credit_g", "segment", "vehicle")),
    *(f"nasbench201/{task}" for task in ("cifar100", "imagenet")),
    *OWN[0::2],
]
SYNTHETIC = {
    "shifted functions": {f"{name}/shifted-1": budget for name, budget in BUDGETS.items()},
    "rotated functions": {f"{name}/rotated-1": budget for name, budget in BUDGETS.items()},
    "multi-modal oracles": dict.fromkeys(["oracle/wells", "oracle/rastrigin", "oracle/trench"], 50),
}
"""Development uses other variants of the functions, and other seeds of the oracles."""
