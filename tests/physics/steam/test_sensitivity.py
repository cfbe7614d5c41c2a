import numpy as np
import pytest

from hotleg import InputError
from hotleg.physics.steam.sensitivity import sobol_indices

CUBE = {"a": (0.0, 1.0), "b": (0.0, 1.0), "c": (0.0, 1.0)}


def test_sobol_indices_hold_the_exact_ones_of_ishigamis_function():
    def ishigami(x):
        return {"y": np.sin(x["a"]) * (1 + 0.1 * x["c"] ** 4) + 7 * np.sin(x["b"]) ** 2}

    found = sobol_indices(ishigami, dict.fromkeys("abc", (-np.pi, np.pi)), 4096, seed=0).sel(output="y")
    assert (abs(found.first_order - [0.3139, 0.4424, 0]) < found.first_order_interval).all()
    assert (abs(found.total - [0.5576, 0.4424, 0.2437]) < found.total_interval).all()
    assert found.total_interval.max() < 0.06


def test_cases_with_no_solution_do_not_bias_the_indices():
    def cut_off(x):
        return {"y": np.where(x["a"] + x["c"] < 1.4, 2 * x["a"] + x["b"], np.nan), "flat": np.ones_like(x["a"])}

    found = sobol_indices(cut_off, CUBE, 1024, seed=0)
    assert found.attrs["solved"] == pytest.approx(0.82, abs=0.01)
    assert found.total.values == pytest.approx(np.array([[0.8, 0.2, 0], [0, 0, 0]]), abs=0.01)
    assert found.identical(sobol_indices(cut_off, CUBE, 1024, seed=0))


def test_ranges_that_are_mostly_unsolvable_are_refused():
    with pytest.raises(InputError, match=r"Only 25% .* Narrow"):
        sobol_indices(lambda x: {"y": np.where(x["a"] < 0.25, x["b"], np.nan)}, CUBE, 256, seed=0)
