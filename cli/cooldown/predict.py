"""`hotleg cooldown predict`."""

from pathlib import Path
from typing import Annotated

import typer

from ..long_commands import DayFirst, Out, long_command
from .log_options import Positions, Unit

app = typer.Typer()


@app.command()
@long_command
def predict(
    series: Annotated[Path, typer.Argument(help="A logger's CSV or Excel file, or a series store.")],
    out: Out,
    positions: Positions = None,
    unit: Unit = None,
    day_first: DayFirst = None,
    causal: Annotated[bool, typer.Option("--causal", help="Use only the past, as a live monitor must.")] = False,
    tune_svr: Annotated[
        bool, typer.Option("--tune-svr", help="Also tune the paper's SVR, score it, and write its prediction.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the sensors that are held out for the scores.")] = 0,
) -> Path:
    """Predict unmeasured temperatures and the hottest body, with error bars."""
    from ...infra.cooldown.loggers import load_series
    from ...infra.sheets import is_quick_to_judge

    if is_quick_to_judge(series):
        load_series(series, positions, unit=unit, day_first=day_first)

    from ...flows.cooldown.predict import predict

    return predict(series, out, positions, unit, day_first, causal, tune_svr, seed)
