import numpy as np
import pytest

from hotleg import InputError
from hotleg.infra.units import convert, split_quantity

FOOT, POUND, BTU, GALLON, PSI = 0.3048, 0.45359237, 1055.056, 3.785411784e-3, 6.894757293e-3
US_FOULING = 3600 * FOOT**2 / 1.8 / BTU

SPELLINGS = [
    ("°C", 610, (610 - 32) / 1.8, "°F|F|degF|deg F|DEGF|℉|ºF|degrees F|fahrenheit|degree_Fahrenheit"),
    ("°C", 589.85, 316.7, "K|k|kelvin|degK"),
    ("°C", 316.7, 316.7, "C|degC|deg. C|℃|° C|Celsius"),
    ("MPa", 895, 895 * PSI + 0.101325, "psig|PSIG|psi(g)|psi g|psi gauge"),
    ("MPa", 895, 895 * PSI, "psi|psia|PSIA|psi (abs)"),
    ("MPa", 54, 5.501325, "barg|bar(g)|bar g|BarG"),
    ("MPa", 54, 5.4, "bar|bara|bar(a)"),
    ("MPa", 5.4, 5.4, "mpa|MPA|MPa(a)|MPaa"),
    ("MPa", 5400, 5.501325, "kPag|kPa(g)"),
    ("MPa", 64, 64 * 0.0980665, "kgf/cm2|kg/cm²|at"),
    ("MW", 733, 733, "MWt|MWth|mw|MW(t)|megawatt"),
    ("MW", 2500, 2500 * BTU / 3600, "MMBtu/h|MBtu/hr|10^6 Btu/hr|1e6 BTU/HR|10⁶ Btu/h"),
    ("m³/h", 9e4, 9e4 * GALLON * 60, "gpm|GPM|gal/min"),
    ("m³/h", 2e4, 2e4, "m3/h|m^3/hr|m**3/h|M3/H|m3 h-1|m³·h⁻¹|meter ** 3 / hour"),
    ("m³/h", 5000, 18000, "l/s|L/s"),
    ("kg/s", 1440, 400, "t/h|T/H|tph|tonne/hr"),
    ("kg/s", 3.2, 3.2e6 * POUND / 3600, "Mlb/h|Mlbm/hr|MPPH"),
    ("kg/s", 3200, 3.2e6 * POUND / 3600, "klb/h|kpph"),
    ("m²", 44430, 44430 * FOOT**2, "ft2|ft²|ft^2|sq ft|sqft"),
    ("mm", 0.875, 22.225, 'in|inch|"'),
    ("mm", 50, 1.27, "mil|mils"),
    ("m²·K/W", 5e-5, 5e-5, "m2K/W|m2 K/W|m²·°C/W|m2.K/W|m^2*K/W|(m2 K)/W|m2-K/W|m2°C/W|K m2/W"),
    ("m²·K/W", 3e-4, 3e-4 * US_FOULING, "hr-ft2-F/Btu|h·ft²·°F/Btu|h ft2 degF/BTU"),
    ("W/(m·K)", 18.8, 18.8, "W/mK|W/(mK)|W/m K|W/m-K|W/m/K|W/m.K|W/(m °C)|W/m°C|W m-1 K-1"),
    ("W/(m·K)", 10.9, 10.9 * FOOT / US_FOULING, "Btu/hr-ft-F|Btu/(h ft °F)"),
    ("1", 5, 0.05, "%|percent"),
    ("1", 5, 5, "-||dimensionless"),
    ("s", 2, 120, "min|minutes"),
    ("s", 2, 0.002, "ms"),
]


@pytest.mark.parametrize(("to", "value", "expected", "spellings"), SPELLINGS)
def test_engineers_spellings_convert_there_and_back(to, value, expected, spellings):
    for unit in spellings.split("|"):
        assert convert(float(value), unit, to) == pytest.approx(expected, rel=1e-8), unit
        assert convert(float(expected), to, unit) == pytest.approx(value, rel=1e-8), unit


def test_a_difference_ignores_the_origin():
    assert convert(np.array([1.8, 9.0]), "°F", "°C", difference=True) == pytest.approx([1, 5])
    assert convert(0.5, "barg", "MPa", difference=True) == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("unit", "message"),
    [("furlongs per", "not a unit"), ("MWe", "not a unit"), ("9**9**9", "not a unit"), ("ton/h", "metric or short"),
     ("kg/s", "something else"), ("kdegC", "not a unit")],
)  # fmt: skip
def test_a_wrong_unit_is_named(unit, message):
    with pytest.raises(InputError, match=message):
        convert(1.0, unit, "MW")


@pytest.mark.parametrize("text", ["", "MW", "1,5 MW", "20,404.7", "20 404", "1.2.3", "nan"])
def test_an_ambiguous_number_is_refused(text):
    with pytest.raises(InputError, match="not a number"):
        split_quantity(text)
