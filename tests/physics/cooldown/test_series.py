import numpy as np
import pytest
import xarray as xr

from hotleg import InputError
from hotleg.physics.cooldown.series import checked_series

ENDS = ("contact", "end")


@pytest.fixture
def series():
    temperature = (("time", "rod"), [[900.0, 800.0, np.nan], [850.0, np.nan, np.nan]])
    return xr.Dataset({"temperature": temperature}, {"time": [0, 1], "x": ("rod", [0, 1, 2]), "y": ("rod", [0, 0, 0])})


def test_a_lazy_transposed_series_comes_back_in_order_with_units_and_is_itself_untouched(series):
    checked = checked_series(series.assign(surroundings=300.0).transpose().chunk())
    np.testing.assert_array_equal(checked.temperature.data, series.temperature)
    assert checked.surroundings.values.tolist() == [300, 300]
    assert all("units" in variable.attrs for variable in checked.variables.values())
    assert not series.temperature.attrs


def test_a_contact_listed_from_both_ends_counts_once(series):
    checked = checked_series(series.assign(contacts=(ENDS, [[0, 1], [2, 1], [1, 0]]), weight=("contact", [3, 2, 3])))
    assert checked.contacts.values.tolist() == [[0, 1], [2, 1]]
    assert checked.weight.values.tolist() == [3, 2]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda s: s.temperature, "not a DataArray"),
        (lambda s: s.drop_vars("y"), "no `y`"),
        (lambda s: s.rename(rod="sensor"), r"Give it \(rod\)"),
        (lambda s: xr.Dataset({"temperature": (("time", "y", "x"), np.ones((1, 1, 1)))}), "stack of frames"),
        (lambda s: s.assign_coords(time=[1, 1]), "from 1 s to 1 s"),
        (lambda s: s.assign_coords(time=[0, np.nan]), "row 1"),
        (lambda s: s.assign_coords(time=np.array([0, 1], "datetime64[s]")), "plain numbers of seconds"),
        (lambda s: s.assign_coords(time=("time", [0, 1], {"units": "min"})), "Convert it to s"),
        (lambda s: s.assign(temperature=s.temperature.assign_attrs(units="degC")), "Convert it to K"),
        (lambda s: s.assign(temperature=s.temperature - 820), "Rod 1 reads -20 K at 0 s"),
        (lambda s: s.assign(temperature=s.temperature * np.nan), "no measured temperature"),
        (lambda s: s.isel(time=slice(0)), "no measured temperature"),
        (lambda s: s.assign_coords(x=("rod", [0, np.nan, 2])), "Rod 1 has no position"),
        (lambda s: s.assign(radius=("rod", [1, 1, 0])), "Rod 2 has a radius of 0"),
        (lambda s: s.assign(x=s.x.assign_attrs(units="m"), y=s.y.assign_attrs(units="mm")), "one length unit"),
        (lambda s: s.assign(on_wall=("rod", [0, 1, 2])), "true and false"),
        (lambda s: s.assign(surroundings=-5.0), "in kelvin"),
        (lambda s: s.assign(contacts=(ENDS, [[1, 2], [2, 3]])), "Contact 1 joins 2 and 3"),
        (lambda s: s.assign(weight=("contact", [1.0])), "no `contacts`"),
        (lambda s: s.assign(contacts=(ENDS, [[0, 1]]), weight=("contact", [-1])), "negative"),
    ],
)
def test_a_fault_is_named(series, spoil, message):
    with pytest.raises(InputError, match=message):
        checked_series(spoil(series))


def test_an_oversized_series_is_refused_before_it_is_loaded():
    temperature = np.broadcast_to(300.0, (100_000, 100_000))
    axis = np.arange(100_000)
    huge = xr.Dataset({"temperature": (("time", "rod"), temperature)}, {"time": axis, "x": ("rod", axis)})
    with pytest.raises(InputError, match="Split the recording"):
        checked_series(huge.assign_coords(y=huge.x))
