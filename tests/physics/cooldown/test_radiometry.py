import numpy as np
import pytest
from flir_files import FURNACE_RANGE, counts_of
from hypothesis import given
from hypothesis import strategies as st
from scipy.constants import c, h, k
from scipy.integrate import quad

from hotleg import InputError
from hotleg.physics.cooldown.radiometry import SETTING_UNITS, Band, Calibration, Limits, Optics, Planck

SC660 = Planck(21106.77, 0.012545258, 1501, 1, -7340)
FURNACE = Planck(*(FURNACE_RANGE[name] for name in ("r1", "r2", "b", "f", "o")))


def radiance(kelvin, start=7.5e-6, end=13e-6):
    return quad(lambda length: 1e-25 / length**5 / np.expm1(h * c / (length * k * kelvin)), start, end)[0]


def test_flirs_own_values():
    assert SC660.signal(296.15) == pytest.approx(17994.06, abs=0.005)
    calibration = Calibration(SC660, Optics(emissivity=0.96, distance=1, window_transmission=0.7), Limits())
    assert calibration.temperature(np.uint16([19852])) == pytest.approx(273.15 + 38.367, abs=5e-4)


@given(
    kelvin=st.floats(300, 1300),
    emissivity=st.floats(0.3, 1),
    window=st.floats(0.3, 1),
    distance=st.floats(0, 20),
    around=st.tuples(st.floats(270, 400), st.floats(270, 310), st.floats(270, 400)),
)
def test_the_correction_undoes_surface_air_and_window_in_their_order(kelvin, emissivity, window, distance, around):
    optics = Optics(emissivity, around[0], distance, around[1], 0.4, window, around[2])
    counts = counts_of(kelvin)
    for passed, layer in zip((emissivity, optics.air_transmission, window), around, strict=True):
        counts = passed * counts + (1 - passed) * counts_of(layer)
    assert Calibration(FURNACE, optics, Limits()).temperature(np.array([counts])) == pytest.approx(kelvin, abs=1e-3)


@pytest.mark.parametrize("apparent", [290.0, 500.0, 950.0])
def test_a_file_of_temperatures_is_corrected_in_band_radiance(apparent):
    calibration = Calibration(Band(1, 273.15), Optics(window_transmission=0.7), Limits())
    true = float(calibration.temperature(np.array([apparent - 273.15]))[0])
    assert 0.7 * radiance(true) + 0.3 * radiance(293.15) == pytest.approx(radiance(apparent), rel=1e-5)


def test_dividing_kelvin_by_the_transmission_would_be_wrong_by_over_200_k():
    apparent = SC660.temperature(0.7 * SC660.signal(1200) + 0.3 * SC660.signal(293.15))
    corrected = Calibration(SC660, Optics(window_transmission=0.7), Limits()).temperature(SC660.signal([apparent]))
    assert corrected == pytest.approx(1200, abs=1e-3)
    assert abs(apparent / 0.7 - 1200) > 200


def test_clipped_counts_have_no_temperature():
    calibration = Calibration(SC660, Optics(), Limits(8812, 65535, 423.15))
    saturated = int(SC660.signal(423.15)) + 1
    masked = np.isnan(calibration.temperature(np.uint16([0, 8812, 8813, saturated - 1, saturated, 65535])))
    assert masked.tolist() == [True, True, False, False, True, True]


def test_every_setting_has_a_unit_and_survives_a_round_trip():
    for detector in SC660, Band(0.1, 0):
        calibration = Calibration(detector, Optics(emissivity=0.8), Limits())
        assert calibration.settings.keys() <= SETTING_UNITS.keys()
        assert Calibration.of(calibration.settings) == calibration


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"emissivity": 95}, "fraction"),
        ({"window_transmission": 0}, "fraction"),
        ({"humidity": 50}, "not in percent"),
        ({"distance": -1}, "metres"),
        ({"emissivity": 0.9, "reflected_temperature": 20}, "kelvin"),
        ({"distance": 1, "air_temperature": 1200}, "model of air"),
    ],
)
def test_slips_of_unit_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Optics(**settings)
