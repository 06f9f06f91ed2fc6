"""The packaged measurements agree with the script that made them, and with scikit-learn's own scoring."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from hposcape import scenarios


@pytest.fixture(scope="module")
def script():
    pytest.importorskip("sklearn")
    return runpy.run_path(Path(__file__).parents[2] / "scripts" / "measure_scenarios.py")


@pytest.mark.parametrize(("pattern", "count"), [("svm/*", 8), ("xgboost/*", 3)])
def test_every_cell_has_five_paired_folds(pattern, count):
    landscapes = list(map(scenarios.load, scenarios.names(pattern)))
    assert len(landscapes) == count
    assert all(each.paired and (each.counts == 5).all() for each in landscapes)


@pytest.mark.parametrize("cell", [(0, 4, 7, 2), (1, 5, 3, 1), (2, 6, 4, 3)])
def test_an_svm_cell_is_its_cross_validated_error(script, cell):
    from sklearn import datasets, model_selection, pipeline, preprocessing, svm

    landscape = scenarios.load("svm/wine")
    model = pipeline.make_pipeline(preprocessing.StandardScaler(), svm.SVC(**landscape.configuration(cell)))
    folds = model_selection.StratifiedKFold(5, shuffle=True, random_state=0)
    accuracy = model_selection.cross_val_score(model, *datasets.load_wine(return_X_y=True), cv=folds)
    np.testing.assert_allclose(landscape.samples[cell], 1 - accuracy, atol=1e-6)
    again = script["svm_error"](script["split"]("wine", 400), 3, **landscape.configuration(cell))
    assert again == pytest.approx(1 - accuracy[3])


def test_an_xgboost_fidelity_is_a_model_with_that_many_rounds(script):
    xgboost = pytest.importorskip("xgboost")
    from sklearn.metrics import log_loss

    landscape, cell = scenarios.load("xgboost/diabetes").at_fidelity(17), (0, 0, 0, 1, 2, 1)
    features, classes, held_out, truth = script["split"]("diabetes", 1000)[2]
    model = xgboost.XGBClassifier(n_estimators=17, n_jobs=1, **landscape.configuration(cell))
    found = log_loss(truth, model.fit(features, classes).predict_proba(held_out))
    assert landscape.samples[cell][2] == pytest.approx(found, rel=0.02)  # XGBoost's releases differ a little
