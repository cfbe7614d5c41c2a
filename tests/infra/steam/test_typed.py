import numpy as np
import pint
import pytest
import xarray as xr
from steam_oracle import REFERENCE_UNIT, without

from hotleg import InputError
from hotleg.infra.steam.calls import reconcile, solve
from hotleg.infra.steam.typed import match_name, parse_reading, possible_reading


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("power", "POWER|Q|q"), ("primary_flow", "Primary Flow|Vp|V_p"), ("t_hot", "T hot|Thot|tin|t_in,p"),
        ("t_cold", "tout|T-cold"), ("tube_diameter", "do|d_o"), ("tube_wall", "δ|delta"), ("area", "A"), ("tubes", "N"),
        ("steam_pressure", "ps|Ps"), ("steam_flow", "ws"), ("t_feed", "tf"), ("primary_pressure", "Pp"),
        ("fouling", "RF|R_F"), ("tube_conductivity", "λ|λ_tube"),
    ],
)  # fmt: skip
def test_names_and_symbols_match_in_any_spelling(name, spellings):
    assert {match_name(spelling) for spelling in spellings.split("|")} == {name}


@pytest.mark.parametrize(
    ("name", "text", "assumed", "likely"),
    [
        ("t_hot", "589.85", "°C", r"K \(316.7 °C\)"),
        ("t_feed", "435", "°C", r"°F \(223.889 °C\)"),
        ("primary_pressure", "155.1", "MPa", r"bar \(15.51 MPa\)"),
        ("primary_pressure", "2250 MPa", "MPa", "psi"),
        ("power", "7.33e8", "MW", r"W \(733 MW\)"),
        ("tube_diameter", "0.02223", "mm", r"m \(22.23 mm\)"),
        ("tube_wall", "0.05", "mm", r"in \(1.27 mm\)"),
        ("plugging", "5", "a plain number", "%"),
    ],
)
def test_a_slip_is_refused_with_the_unit_that_was_meant(name, text, assumed, likely):
    with pytest.raises(InputError, match=f"{name} .* taken to be .*{assumed}.*Did you mean .*{likely}"):
        possible_reading(name, text)


@pytest.mark.parametrize(
    ("name", "text", "value", "deviation"),
    [
        ("t_hot", "610degF+-1.8", 321.1111, 1),
        ("t_hot", "610 °F ± 0.5 K", 321.1111, 0.5),
        ("ps", "895 psig +/- 1 bar", 6.27213, 0.1),
        ("power", "733±2%", 733, 14.66),
        ("plugging", "5% ± 1%", 0.05, 0.01),
    ],
)
def test_a_reading_may_carry_its_uncertainty(name, text, value, deviation):
    reading = parse_reading(name, text)
    assert (reading.value, reading.deviation) == pytest.approx((value, deviation))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("primary_flow", "21000±500gpm", "both numbers"),
        ("primary_flow", "21000 m3/h ± 50 kg/s", "something else"),
        ("t_hot", "316±1%", "K or °F"),
        ("t_hot", "316 MPa", "can't be in 'MPa'"),
    ],
)
def test_an_ambiguous_reading_is_refused(name, text, message):
    with pytest.raises(InputError, match=message):
        parse_reading(name, text)


def test_python_calls_take_texts_pint_quantities_and_labelled_units():
    units = pint.UnitRegistry()
    result = solve(
        **without(REFERENCE_UNIT, "power", "t_hot", "t_feed", "primary_flow"),
        Q="733000 kW",
        t_hot=xr.DataArray([589.85], dims="case", attrs={"units": "K"}),
        t_feed=units.Quantity([435.02], "degF"),
        primary_flow=20404.7 * units("m**3/h"),
        uncertainty={"Q": "1%", "t_hot": units.Quantity(0.9, "delta_degF")},
    )
    plain = solve(**REFERENCE_UNIT, uncertainty={"power": 7.33, "t_hot": 0.5})
    xr.testing.assert_allclose(result.isel(case=0), plain)

    measured = {name: plain[name] for name in [*REFERENCE_UNIT, "t_cold", "steam_flow"]}
    reconciled = reconcile(measured | {"Steam Pressure": "55.724 bar"}, {"ps": 0.2, "ws": "1%"})
    assert (reconciled.fouling, reconciled.steam_pressure_uncertainty) == pytest.approx((5.28e-5, 0.02), rel=1e-3)


def test_a_slip_in_a_python_call_gets_no_number_and_a_warning():
    with pytest.warns(UserWarning, match="t_hot 589.85 was taken to be in °C. Did you mean K"):
        result = solve(**REFERENCE_UNIT | {"t_hot": [316.7, 589.85]})
    assert result.steam_pressure.isnull().values.tolist() == [False, True]


def test_a_result_does_not_change_with_the_callers_array():
    power = np.array([733.0])
    result = solve(**REFERENCE_UNIT | {"power": power})
    power[0] = 0
    assert result.power == 733
