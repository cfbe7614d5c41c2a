"""Solve a table of cases, the rows that ask the same question together, and give it back in its own units."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ...errors import InputError
from ...physics.arrays import Array, Integers, Mask
from ...physics.steam.answers import Branch, question, state_of
from ...physics.steam.labels import Layout
from ...physics.steam.quantities import MASS_FLOW, NAMES, OPTIONAL, QUANTITIES, Status, place_of, status_attributes
from ..exports import rounded
from .cases import Cases, Field
from .typed import Typed, why_impossible, with_unit

Answerer = Callable[..., xr.Dataset]
"""`solve`, or an ensemble's `predict`."""

_MOST_REASONS = 12


@dataclass
class SolvedCases:
    cases: Cases
    boiling: str | None
    status: Integers
    reasons: Any
    """Each row's, in words; empty where it has the one solution."""
    results: dict[str, Array]
    """The unknowns and whatever came with them, in default units, with NaN in the other rows."""

    def as_table(self) -> pd.DataFrame:
        """The table as it came, with the blanks filled in the units typed, and the new columns after it."""
        frame, fields = self.cases.cells.copy(), self.cases.fields
        for name in [*fields, *(name for name in NAMES if name in self.results and name not in fields)]:
            typed = fields[name].typed if name in fields else Typed(name)
            header = fields[name].header if name in fields else with_unit(name, typed.unit)
            frame[header] = _filled(frame.get(header), typed.from_default(self._values(name)))
        ours = "hotleg_" if {"status", "reason"} & {str(header).lower() for header in frame} else ""
        frame[f"{ours}status"], frame[f"{ours}reason"] = self.status, self.reasons
        for key, values in self.results.items():
            name, _, part = key.rpartition("_")
            if key in ("extrapolated", "soft"):
                frame[key] = values == 1
            elif key not in QUANTITIES:
                self._add_beside(frame, name, part, values)
        return frame

    def _add_beside(self, frame: pd.DataFrame, name: str, part: str, values: Array) -> None:
        """Add a quantity's uncertainty, spread or second solution."""
        column = self.cases.fields.get(name)
        typed = column.typed if column else Typed(name)
        if part == "uncertainty" and column and column.deviations is not None:
            values = np.where(column.blank, values, column.deviations)
            per_unit = typed.deviation(np.array(1.0), column.deviations_unit, self._values(name))
            frame[column.deviations_header] = _filled(frame[column.deviations_header], values / per_unit)
        else:
            frame[with_unit(f"{name}_{part}", typed.unit)] = typed.from_default(values, difference=part != "second")

    def as_dataset(self) -> xr.Dataset:
        """Like the result of `solve`, with the other columns as further variables."""
        layout, fields = Layout((len(self.cases),), ("case",), {}), self.cases.fields.values()
        used = {header for column in fields for header in (column.header, column.deviations_header)}
        others = {
            str(header).replace("/", " per "): xr.Variable("case", _storable(cells))
            for header, cells in self.cases.cells.items()
            if header not in used
        }
        for key, values in self.results.items():
            if key not in QUANTITIES:
                owner = QUANTITIES.get(key.rpartition("_")[0])
                others[key] = layout.variable(values if owner else values == 1, {"units": owner.unit if owner else "1"})
        others["status"] = layout.variable(self.status, status_attributes())
        dataset = layout.dataset(
            {name: self._values(name) for name in {*NAMES, *OPTIONAL, *self.cases.fields}}, **others
        )
        return dataset.assign_attrs({"boiling": self.boiling} if self.boiling else {})

    def summary(self) -> list[str]:
        """How many rows were solved, and why the others were not."""
        solved, twice = (np.count_nonzero(self.status <= 1), np.count_nonzero(self.status == Status.TWO_SOLUTIONS))
        lines = [f"Solved {solved:,} of {len(self.cases):,} cases."]
        if twice:
            lines[0] += f" A second solution exists for {twice:,}: see the columns that end in _second."
        for flag, meaning in (
            ("extrapolated", "unlike the training cases"),
            ("soft", "steam pressure is barely fixed"),
        ):
            if count := np.count_nonzero(self.results.get(flag, 0) == 1):
                lines.append(f"  {count:,} flagged as {flag}: {meaning}")
        failed = self.status > Status.TWO_SOLUTIONS
        places = pd.Series(self.cases.lines[failed]).groupby(self.reasons[failed]).agg(["size", "first"])
        for reason, count, first in places.nlargest(_MOST_REASONS, "size").itertuples():
            lines.append(f"  {count:,} unsolved, first at row {first}: {reason}")
        if len(places) > _MOST_REASONS:
            lines.append(f"  and {len(places) - _MOST_REASONS:,} more reasons, in the reason column")
        return lines + self.cases.notes + list(self._doubts(~failed))

    def _doubts(self, solved: Mask) -> Iterator[str]:
        """A slip in a unit may leave a case solvable."""
        for column in self.cases.fields.values():
            unusual = column.typed.is_unusual(column.values) & solved
            is_rule = 2 * unusual.sum() > (solved & ~column.blank).sum()
            if is_rule and not column.typed.typed_unit and (slip := column.typed.slip(column.values[unusual][0])):
                yield f"Check the column '{column.header}': {slip}"

    def _values(self, name: str) -> Array:
        found = self.results.get(name, np.full(len(self.cases), np.nan))
        return np.where(column.blank, found, column.values) if (column := self.cases.fields.get(name)) else found


def solve_cases(cases: Cases, answerer: Answerer, branch: Branch, boiling: str | None) -> SolvedCases:
    """A row that can't be read, asked or solved gets a status and a reason, and the others go on."""
    rows, boiling = len(cases), boiling or cases.usual_boiling
    results: dict[str, Array] = defaultdict(lambda: np.full(rows, np.nan))
    solved = SolvedCases(cases, boiling, np.zeros(rows, np.int8), np.full(rows, "", object), results)
    for some, names, law in _questions(cases):
        known = {name: cases.fields[name].values[some] for name in names}
        options = {"boiling": law or boiling} if law or boiling else {}
        try:
            solved.status[some] = _answer(solved, some, known, partial(answerer, **options), branch)
        except InputError as error:
            solved.status[some], solved.reasons[some] = Status.UNDETERMINED, str(error)
    _explain(solved)
    solved.results = {key: results[key] for key in sorted(results, key=_column_order)}
    return solved


def _column_order(key: str) -> tuple[str, int]:
    name, _, part = key.rpartition("_")
    return (part, list(QUANTITIES).index(name)) if name in QUANTITIES else ("~" + key, 0)


def _questions(cases: Cases) -> Iterator[tuple[Integers, list[str], str]]:
    """Rows that give the same quantities and name the same boiling law."""
    laws, law_names = pd.factorize(cases.boiling) if cases.boiling is not None else (np.zeros(len(cases), int), [""])
    code = laws << len(cases.fields)
    for bit, column in enumerate(cases.fields.values()):
        code |= ~column.blank * (1 << bit)
    code[list(cases.faults)] = -1
    for some in map(np.asarray, pd.Series(code).groupby(code).indices.values()):
        if code[some[0]] >= 0:
            given = [name for name, column in cases.fields.items() if not column.blank[some[0]]]
            yield some, given, law_names[laws[some[0]]]


def _answer(solved: SolvedCases, some: Integers, known: Mapping[str, Array], ask: Answerer, branch: Branch) -> Integers:
    fields, unknowns = solved.cases.fields, question(known)
    inputs = [name for name in fields if name in known or place_of(name) not in NAMES]  # defaults included
    deviations = {name: spread[some] for name in inputs if (spread := fields[name].deviations) is not None}
    result = ask(branch=branch, **known, **({"uncertainty": deviations} if deviations else {}))
    found = _in_the_tables_terms(result, fields, known)
    for key, values in found.items():
        solved.results[key][some] = values

    if len(twice := np.flatnonzero(result["status"].values == Status.TWO_SOLUTIONS)):
        again = {name: values[twice] for name, values in known.items()}
        second = ask(branch="low" if branch == "high" else "high", **again)
        for name, values in _in_the_tables_terms(second, fields, again).items():
            if place_of(name) in unknowns:
                solved.results[f"{name}_second"][some[twice]] = values
    return np.asarray(result["status"].values)


def _in_the_tables_terms(
    result: xr.Dataset, fields: Mapping[str, Field], known: Mapping[str, Array]
) -> dict[str, Array]:
    """What was found, the defaults used for blank cells, and the flow by mass where the table has it so."""
    found = {
        str(key): variable.values
        for key, variable in result.data_vars.items()
        if key != "status" and key not in known and (key in (*NAMES, *OPTIONAL, *fields) or key not in QUANTITIES)
    }
    if MASS_FLOW.name in fields and MASS_FLOW.name not in known:
        state = state_of({str(key): result[key].values for key in result if key in QUANTITIES}, "paper")
        found[MASS_FLOW.name] = state[MASS_FLOW.name]
        for part in ("uncertainty", "spread"):
            if (relative := found.pop(f"primary_flow_{part}", None)) is not None:
                found[f"{MASS_FLOW.name}_{part}"] = relative * state[MASS_FLOW.name] / state["primary_flow"]
    return found


def _explain(solved: SolvedCases) -> None:
    """Put each failure in words, naming the impossible value or the likely slip where there is one."""
    reasons = np.array(["" if status == Status.SOLVED else status.reason for status in Status], object)
    failed = (solved.reasons == "") & (solved.status > Status.TWO_SOLUTIONS)
    solved.reasons = np.where(solved.reasons == "", reasons[solved.status], solved.reasons)
    for column in solved.cases.fields.values():
        typed, values = column.typed, column.values
        impossible = QUANTITIES[typed.name].is_impossible(values) & ~column.blank
        for rows, advise in ((impossible, why_impossible), (typed.is_unusual(values) & ~impossible, Typed.slip)):
            # A column in the wrong unit is wrong in every row, so the first rows are advice enough.
            for row in np.flatnonzero(rows & failed)[:1000]:
                if advice := advise(typed, values[row]):
                    solved.reasons[row] = f"{solved.reasons[row].removesuffix('.')}. {advice}"
    for row, fault in solved.cases.faults.items():
        solved.status[row], solved.reasons[row] = Status.BAD_INPUT, fault


def _filled(cells: "pd.Series[Any] | None", values: Array) -> Any:
    """The numbers, and any text that was no number as it was typed."""
    if cells is None or not (unread := np.isnan(values) & (cells.astype(str).str.strip() != "") & cells.notna()).any():
        return values
    return cells.astype(object).where(unread, rounded(values))


def _storable(cells: "pd.Series[Any]") -> Any:
    return cells.to_numpy() if cells.dtype.kind in "fiubM" else cells.astype(str).to_numpy(object)
