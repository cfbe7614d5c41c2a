"""Commands that explore the ranges and learn them: scan, sensitivity and train."""

from pathlib import Path
from typing import Annotated

import typer

from ...learning.steam.recipes import RecipeName
from ..long_commands import Out, long_command

app = typer.Typer()

StudyFile = Annotated[
    Path | None, typer.Argument(metavar="[STUDY.toml]", help="Ranges and design. By default, the paper's Table 2.")
]
Seed = Annotated[int | None, typer.Option(min=0, help="Replaces the study's seed.")]


@app.command()
@long_command
def scan(
    out: Out,
    study: StudyFile = None,
    cases: Annotated[int | None, typer.Option(min=1, help="How many. By default the study's, or 65536.")] = None,
    seed: Seed = None,
) -> Path:
    """Solve many cases over ranges of the inputs, into a Zarr store."""
    from ...infra.steam.study import load_study

    checked = load_study(study, cases=cases, seed=seed)
    from ...flows.steam.scan import scan

    return scan(checked, out)


@app.command()
@long_command
def sensitivity(
    out: Out,
    study: StudyFile = None,
    samples: Annotated[int, typer.Option(min=64, max=2**18, help="For Sobol indices; a power of two.")] = 2**14,
    seed: Seed = None,
) -> Path:
    """Find which inputs move the unknowns: locally, and as Sobol indices."""
    from ...infra.steam.study import load_study

    if samples.bit_count() != 1:
        raise typer.BadParameter(f"must be a power of two, such as {1 << samples.bit_length()}", param_hint="--samples")
    checked = load_study(study, seed=seed)
    from ...flows.steam.sensitivity import sensitivity

    return sensitivity(checked, out, samples)


@app.command()
@long_command
def train(
    cases: Annotated[Path, typer.Argument(help="A scan's store, or a CSV or Excel table of whole cases.")],
    out: Out,
    recipe: Annotated[RecipeName, typer.Option(help="The most accurate, a rough one, or the paper's.")] = "default",
    steps: Annotated[
        int | None, typer.Option(min=1, max=10**7, help="For each member. By default, to suit the number of cases.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="For the members' weights and batches.")] = 0,
) -> Path:
    """Train ten networks that give any solvable three quantities from the other eight."""
    from ...infra.steam.training_cases import check_training_cases

    check_training_cases(cases)
    from ...flows.steam.train import train

    return train(cases, out, recipe, steps, seed)
