"""The command that answers at once, with no server: solve."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ...errors import InputError

if TYPE_CHECKING:
    from ...infra.steam.solved_cases import SolvedCases

app = typer.Typer()

Branch = Literal["high", "low"]


@app.command()
def solve(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="NAME=VALUE... | CASES",
            help="Eight of power, primary_flow, t_hot, t_cold, tube_diameter, tube_wall, area, tubes, steam_pressure, "
            "steam_flow and t_feed, as in power=733MW or t_hot=602degF+-1. "
            "Or a .csv, .xlsx or .zarr file in which each row leaves its own three blank.",
        ),
    ],
    out: Annotated[Path | None, typer.Option(help="A .csv, .xlsx or .zarr file. By default, the terminal.")] = None,
    model: Annotated[Path | None, typer.Option(help="Answer from the networks that `sg train` left here.")] = None,
    branch: Annotated[Branch | None, typer.Option(help="Of two solutions, by steam pressure. By default both.")] = None,
    boiling: Annotated[str | None, typer.Option(help="The boiling law: paper (default), thom or jens-lottes.")] = None,
) -> None:
    """Find any three of a steam generator's eleven quantities from the other eight."""
    if any("=" in word for word in inputs) and not (len(inputs) == 1 and Path(inputs[0]).exists()):
        if out:
            raise InputError("--out is for a table of cases. For one case, redirect the answer, as in `> answer.txt`.")
        _solve_one(inputs, model, branch, boiling)
    elif len(inputs) == 1:
        _solve_table(Path(inputs[0]), out, model, branch or "high", boiling)
    else:
        raise InputError("Give one file of cases, or one case as NAME=VALUE, such as power=733MW.")


def _solve_one(words: list[str], model: Path | None, branch: Branch | None, boiling: str | None) -> None:
    from ...infra.steam.one_case import Case, predicted_text, solved_text

    _import_pint_without_dask()
    case = Case.parse(words)
    typer.echo(predicted_text(case, model, branch, boiling) if model else solved_text(case, branch, boiling or "paper"))
    for slip in case.slips(only_assumed=True):
        typer.echo(f"Warning: {slip}", err=True)


def _import_pint_without_dask() -> None:
    """Pint imports Dask wherever that is installed, which would double its share of the wait."""
    if "dask" not in sys.modules:
        sys.modules["dask"] = None  # type: ignore[assignment]  # Python's mark for a module that can't be imported
        import pint  # noqa: F401

        del sys.modules["dask"]


def _solve_table(path: Path, out: Path | None, model: Path | None, branch: Branch, boiling: str | None) -> None:
    if out and out.suffix.lower() not in (".csv", ".xlsx", ".zarr"):
        raise InputError(f"--out {out} must end in .csv, .xlsx or .zarr.")
    from ...infra.exports import as_csv, write_new_table
    from ...infra.steam.cases import read_cases
    from ...infra.steam.solved_cases import solve_cases
    from ...physics.steam.boiling import boiling_law
    from ...physics.steam.solver import solve

    boiling_law(boiling or "paper")
    cases = read_cases(path)
    if model:
        from ...infra.steam.models import load_ensemble

        if any(column.deviations is not None for column in cases.fields.values()):
            raise InputError("The networks don't propagate uncertainties. Leave out those columns, or --model.")
    solved = solve_cases(cases, load_ensemble(model).predict if model else solve, branch, boiling)

    if not out:
        typer.echo(as_csv(solved.as_table()), nl=False)
    elif out.suffix.lower() == ".zarr":
        _write_store(solved, out, {"cases": path, "model": model, "branch": branch, "boiling": boiling})
    else:
        write_new_table(solved.as_table(), out)
    typer.echo("\n".join(solved.summary() + ([f"Result: {out}"] if out else [])), err=not out)
    if (solved.status > 1).all():
        raise InputError("No case has a solution, for the reasons above.")


def _write_store(solved: "SolvedCases", out: Path, parameters: dict[str, object]) -> None:
    from ...infra.results import Result
    from ...infra.stores import write_dataset

    if not (result := Result(out, "solve", parameters)).is_finished():
        with result.claimed():
            write_dataset(result.draft, solved.as_dataset(), kind="table of cases", chunks={"case": 2**18})
            result.publish()
