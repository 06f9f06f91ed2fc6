import pytest

from hposcape.scenarios import InputError
from hposcape.scenarios.extras import require


def test_a_missing_module_names_the_packages_of_its_extra_alone():
    require("json", "optuna", "This")
    with pytest.raises(InputError, match=r"This needs absent.*pip install 'cmaes[^']+' 'optuna[^']+'$"):
        require("absent", "optuna", "This")
