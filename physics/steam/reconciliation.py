"""Fouling from more measurements than the balances need, and whether the instruments agree."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from ...errors import InputError
from ..arrays import Array, Integers, Mask
from .answers import answer, blocks, check_deviations, check_names, state_of, with_defaults
from .closure import FIRM, GEOMETRY, Triple
from .labels import flatten_with_deviations
from .least_squares import fit
from .limits import LIMITS
from .quantities import EXTRAS, NAMES, QUANTITIES, Status, place_of, status_attributes
from .slopes import uncertainty_attributes
from .state import State, pick

CONFIDENCE = 0.95

_BLOCK = 8000


def reconcile(
    measured: Mapping[str, ArrayLike], uncertainty: Mapping[str, ArrayLike], *, boiling: str = "paper"
) -> xr.Dataset:
    """`hotleg.reconcile`, for values that are in their default units."""
    values, deviations, layout = flatten_with_deviations(measured, uncertainty)
    check_names(values)
    check_measured(values)
    inputs = with_defaults(values, boiling) | {"fouling": values.get("fouling", np.array(np.nan))}
    check_deviations(deviations, {name for name in inputs if name != "fouling" or name in values})
    inputs = {name: np.array(np.nan) for name in NAMES if name not in map(place_of, values)} | inputs

    cases = int(np.prod(layout.shape))
    results: dict[str, Array] = defaultdict(lambda: np.full(cases, np.nan))
    status, suspect = np.zeros(cases, np.int8), np.zeros(cases, int)
    for missing, some in _by_missing(inputs, cases):
        with np.errstate(all="ignore"):
            found, status[some], suspect[some] = _reconcile_alike(
                {name: pick(value, some) for name, value in inputs.items()},
                {name: pick(value, some) for name, value in deviations.items()},
                missing,
                boiling,
                len(some),
            )
        for name, value in found.items():
            results[name][some] = np.where(status[some] == Status.SOLVED, value, np.nan)

    redundancy = results["redundancy"]
    p_value = np.where(redundancy == 0, 1.0, chdtrc(np.maximum(redundancy, 1), results["chi_square"]))
    consistent = p_value >= 1 - CONFIDENCE
    uncertain = [name for name in inputs if name in (*deviations, "fouling") or f"{name}_uncertainty" in results]
    verdicts = {
        "consistent": (consistent, "whether the instruments pass the chi-square test at 95%"),
        "chi_square": (results["chi_square"], "sum of the squared corrections, in deviations"),
        "redundancy": (redundancy, "degrees of freedom of the test; at 0, no fault can show"),
        "p_value": (p_value, "chance that sound instruments would disagree this much"),
        "suspect": (np.array(["", *deviations])[suspect * (p_value < 1 - CONFIDENCE)], "likeliest faulty instrument"),
    }
    return layout.dataset(
        {name: results[name] for name in {*NAMES, *inputs} if name in values or name not in EXTRAS},
        **{
            f"{name}_uncertainty": layout.variable(results[f"{name}_uncertainty"], uncertainty_attributes(name))
            for name in uncertain
        },
        **{name: layout.variable(data, {"units": "1", "long_name": text}) for name, (data, text) in verdicts.items()},
        status=layout.variable(status, status_attributes()),
    )


def check_measured(names: Collection[str]) -> None:
    """Refuse a set of instruments that could never give the fouling."""
    absent = [name for name in NAMES if name not in map(place_of, names)]
    if _starting_triple([*absent, *(() if "fouling" in names else ("fouling",))]) is None:
        raise InputError(
            f"Without {', '.join(absent)}, the balances can't give the fouling. It needs the tubes' geometry, "
            "steam_pressure, and four of power, primary_flow, t_hot, t_cold, steam_flow and t_feed. "
            "Two must be from the primary side, and one from the steam side."
        )


def _starting_triple(missing: list[str]) -> Triple | None:
    """A firm triple that holds the missing quantities. Fouling, like area, is only in the heat transfer balance."""
    if "fouling" in missing and set(missing) & set(GEOMETRY):
        return None
    needed = {"area" if name == "fouling" else place_of(name) for name in missing}
    return next((triple for triple in reversed(FIRM) if needed <= set(triple)), None)


def _by_missing(inputs: Mapping[str, Array], cases: int) -> Iterator[tuple[list[str], Integers]]:
    """Blocks of cases that lack the same instruments."""
    names = [name for name in inputs if place_of(name) in (*NAMES, "fouling")]
    pattern = sum((np.isnan(inputs[name]) * (1 << bit) for bit, name in enumerate(names)), np.zeros(cases, int))
    for code in np.unique(pattern):
        alike = np.flatnonzero(pattern == code)
        for block in blocks(len(alike), _BLOCK):
            yield [name for bit, name in enumerate(names) if code >> bit & 1], alike[block]


def _reconcile_alike(
    values: dict[str, Array], deviations: dict[str, Array], missing: list[str], boiling: str, cases: int
) -> tuple[dict[str, Array], Integers | Status, Integers | int]:
    """The results, the status, and the suspect's place among the deviations, counted from one."""
    if (triple := _starting_triple(missing)) is None:
        return {}, Status.UNDETERMINED, 0
    start, status = _starting_point(values, missing, triple, boiling, cases)
    usable = {name: value for name, value in deviations.items() if name not in missing}
    best = fit(start, usable, missing, boiling, cases)

    faults = [(Status.BAD_INPUT, ~np.isfinite(value)) for value in usable.values()]
    faults += [*_range_faults(best.state), (Status.IRRECONCILABLE, ~best.converged)]
    for reason, where in faults:
        status[where & (status == Status.SOLVED)] = reason

    results = {name: best.state[name] for name in {*NAMES, *values}}
    results |= {f"{name}_uncertainty": value for name, value in ({"fouling": np.array(0.0)} | best.deviations).items()}
    results |= {"chi_square": best.chi_square, "redundancy": np.array(3.0 - len(missing))}
    # An instrument that explains under a tenth of the disagreement is no suspect: the exact values disagree.
    suspicion = [0.1 * best.chi_square, *(best.suspicion.get(name, np.zeros(cases)) for name in deviations)]
    return results, status, np.argmax(suspicion, axis=0)


def _starting_point(
    values: dict[str, Array], missing: list[str], triple: Triple, boiling: str, cases: int
) -> tuple[dict[str, Array], Integers]:
    """The measurements, with an exact solution's values for the missing ones; and the faults in them."""
    start = with_defaults({name: value for name, value in values.items() if name not in missing}, boiling)
    status = np.zeros(cases, np.int8)
    for name, value in start.items():
        status[np.broadcast_to(QUANTITIES[name].is_impossible(value), cases)] = Status.BAD_INPUT

    if estimated := [name for name in missing if name != "fouling"]:
        known = {name: value for name, value in start.items() if place_of(name) not in triple}
        found, verdict = answer(known, boiling=boiling)
        status = np.where((status == Status.SOLVED) & (verdict > Status.TWO_SOLUTIONS), verdict, status)
        solution = state_of(known | found, boiling)
        start |= {name: solution[name] for name in estimated}

    state = state_of(start, boiling)
    for reason, where in _range_faults(state):
        status[where & (status == Status.SOLVED)] = reason
    if "fouling" in missing:
        start["fouling"] = state["fouling"] + state["log_mean_difference"] / state["heat_flux"] - state["resistance"]
    return start, status


def _range_faults(state: State) -> list[tuple[Status, Mask]]:
    """Any fouling is allowed: a very negative one is a finding, which points to an instrument."""
    return [(reason, ~state.evaluate(holds)) for reason, holds in LIMITS if reason != Status.NEGATIVE_RESISTANCE]
