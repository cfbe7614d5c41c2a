"""One case, from the command line's words to the text of its answer. It needs neither pandas nor xarray."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...physics.arrays import Array
from ...physics.steam.answers import Branch, answer, every_solution, question, state_of
from ...physics.steam.checks import checks
from ...physics.steam.closure import SOFT, Triple
from ...physics.steam.quantities import MASS_FLOW, OPTIONAL, QUANTITIES, Status, is_temperature, place_of
from ...physics.steam.slopes import amplifications, uncertainties
from ...physics.steam.state import State
from .typed import Reading, Typed, possible_reading

_SOFT_WARNING = (
    "Steam pressure comes from the steam side's heat balance here, where it barely matters, so small errors in the "
    "inputs become large ones. Give steam_pressure if you can."
)


@dataclass(frozen=True)
class Case:
    readings: list[Reading]
    asked: list[Typed]
    """Unknowns that were named, with the unit in which to answer."""

    @classmethod
    def parse(cls, words: Sequence[str]) -> "Case":
        """From `power=733MW`, `power=733 MW`, `t_hot=316.7+-0.5`, or `steam_pressure=?psig` for an unknown."""
        terms: list[str] = []
        for word in words:
            if "=" in word or not terms:
                terms.append(word)
            else:
                terms[-1] += f" {word}"
        readings, asked = [], []
        for name, _, text in (map(str.strip, term.partition("=")) for term in terms):
            if not text or text.startswith("?"):
                asked.append(Typed.of(name, text[1:].strip() or None))
            else:
                readings.append(possible_reading(name, text))
        places = [place_of(typed.name) for typed in (*asked, *(reading.typed for reading in readings))]
        if twice := [name for name in places if places.count(name) > 1]:
            raise InputError(f"{twice[0]} is given twice. Keep one.")
        return cls(readings, asked)

    @property
    def known(self) -> dict[str, Array]:
        return {reading.typed.name: np.array(reading.value) for reading in self.readings}

    @property
    def deviations(self) -> dict[str, Array]:
        return {each.typed.name: np.array(each.deviation) for each in self.readings if each.deviation is not None}

    @property
    def unknowns(self) -> Triple:
        return question(self.known)

    def slips(self, *, only_assumed: bool) -> list[str]:
        """Advice on units that look wrong."""
        doubted = [each for each in self.readings if not (only_assumed and each.typed.typed_unit)]
        return [slip for each in doubted if (slip := each.typed.slip(each.value))]

    def refusal(self, status: Status) -> InputError:
        """Why there is no solution, with the limit that was passed where the inputs show it."""
        given, limit = state_of(self.known, "paper"), ""
        if status == Status.PRIMARY_BOILS:
            limit = f" At {given['primary_pressure']:.6g} MPa, it boils at {given['t_primary_limit']:.2f} °C."
        elif status in (Status.FEEDWATER_BOILS, Status.TEMPERATURES_CROSS) and "steam_pressure" in given:
            limit = f" At {given['steam_pressure']:.6g} MPa, water boils at {given['t_steam']:.2f} °C."
        return InputError(" ".join([f"No solution: {status.reason}.{limit}", *self.slips(only_assumed=False)]))

    def other_unit(self, name: str) -> Typed | None:
        """The unit that was asked for an unknown, or else the one typed for a quantity of its kind."""
        named = [typed for typed in self.asked if place_of(typed.name) == name and typed.typed_unit]
        alike = [
            Typed(name, each.typed.typed_unit)
            for each in self.readings
            if each.typed.typed_unit and QUANTITIES[each.typed.name].unit == QUANTITIES[name].unit != "1"
        ]
        return next(iter(named + alike), None)


def solved_text(case: Case, branch: Branch | None, boiling: str) -> str:
    """Every solution, or that of one branch, with what an engineer would check."""
    found, status = answer(case.known, branch or "high", boiling)
    if status[0] > Status.TWO_SOLUTIONS:
        raise case.refusal(Status(status[0]))
    solutions = every_solution(case.known, boiling) if status[0] else [{name: found[name][0] for name in case.unknowns}]
    lines = [f"Solved for {', '.join(case.unknowns)}."]
    if len(solutions) > 1:
        count = "two" if len(solutions) == 2 else len(solutions)
        lines[0] += f" There are {count} solutions: the inputs alone can't tell which is your plant's."
    if branch:
        solutions = [{name: found[name][0] for name in case.unknowns}]
    for number, solution in enumerate(solutions, start=1):
        state = state_of(case.known | {name: np.array(value) for name, value in solution.items()}, boiling)
        lines += [f"\nSolution {number}"] if len(solutions) > 1 else []
        lines += [*_unknown_lines(case, state), *_check_lines(state), *_amplification_lines(case, state)]
    assumed = [f"{name} {state[name]:.6g} {QUANTITIES[name].unit}" for name in OPTIONAL if name not in case.known]
    lines += ["", f"Assumed: {', '.join([*assumed, f'boiling law {boiling}'])}."]
    return "\n".join(lines + ([_SOFT_WARNING] if case.unknowns in SOFT else []))


def predicted_text(case: Case, model: Path, branch: Branch | None, boiling: str | None) -> str:
    """The networks' answer, with its spread and flags."""
    from .models import load_ensemble

    if case.deviations:
        raise InputError("The networks don't propagate uncertainties. Leave out the ± parts, or --model.")
    ensemble, lines = load_ensemble(model), [f"Predicted {', '.join(case.unknowns)}, ± the networks' spread."]
    for each in (branch,) if branch else ("high", "low"):
        result = ensemble.predict(branch=each, boiling=boiling, **case.known)
        if (status := Status(int(result["status"]))) > Status.TWO_SOLUTIONS:
            raise case.refusal(status)
        state = state_of(case.known | {name: result[name].values for name in case.unknowns}, "paper")
        lines += [f"\nOf two solutions, the {each} branch"] if status else []
        lines += _value_lines(case, state, {name: result[f"{name}_spread"].values for name in case.unknowns})
        if result["extrapolated"]:
            lines.append("Extrapolated: this case is unlike the training cases, so don't trust the spread.")
        if not status:
            break
    return "\n".join(lines + ([f"Soft: {_SOFT_WARNING}"] if result["soft"] else []))


def _unknown_lines(case: Case, state: State) -> list[str]:
    if not case.deviations:
        return _value_lines(case, state, {})
    spread = uncertainties(state, case.unknowns, case.deviations, cases=1)
    return [*_value_lines(case, state, spread), "  (± is one standard deviation, to first order)"]


def _value_lines(case: Case, state: State, spread: Mapping[str, Array]) -> list[str]:
    def shown(name: str, typed: Typed) -> str:
        text = f"{typed.from_default(state[typed.name]).item():.6g}"
        if name in spread:  # a flow by mass has the same relative deviation, but for the density's own
            deviation = spread[name] * (state[typed.name] / state[name] if typed.name == MASS_FLOW.name else 1)
            text += f" ± {typed.from_default(deviation, difference=True).item():.3g}"
        return _with_unit(text, typed.unit)

    rows = []
    for name in case.unknowns:
        default, other = shown(name, Typed(name)), case.other_unit(name)
        differs = other and (text := shown(name, other)).split()[0] != default.split()[0]
        rows.append((name, default, f"= {text}" if differs else ""))
    return _aligned(rows)


def _check_lines(state: State) -> list[str]:
    def shown(value: float, unit: str) -> str:
        return _with_unit(format(value, ".3f" if unit == "°C" else ".0f" if abs(value) >= 1e3 else ".4g"), unit)

    return ["", "Checks", *_aligned((each.description, shown(each.values.item(), each.unit)) for each in checks(state))]


def _amplification_lines(case: Case, state: State) -> list[str]:
    inputs = [name for name in QUANTITIES if name in case.known and state[name]]
    effects = amplifications(state, case.unknowns, inputs, cases=1)[..., 0]
    rows = [("", *case.unknowns)] + [
        (
            f"{name} +1 {_error_unit(name)}",
            *(f"{change + 0:+.3g} {_error_unit(unknown)}" for unknown, change in zip(case.unknowns, row, strict=True)),
        )
        for name, row in zip(inputs, effects.T.round(4), strict=True)
    ]
    return [
        "",
        f"Amplification of input errors: up to {abs(effects).max():.3g} times, taking 1 K as 1%",
        *_aligned(rows),
    ]


def _error_unit(name: str) -> str:
    return "K" if is_temperature(name) else "%"


def _with_unit(number: str, unit: str) -> str:
    return number if unit == "1" else f"{number} {unit}"


def _aligned(rows: Iterable[Sequence[str]]) -> list[str]:
    columns = [[cell.ljust(max(map(len, column))) for cell in column] for column in zip(*rows, strict=True)]
    return ["  " + "   ".join(row).rstrip() for row in zip(*columns, strict=True)]
