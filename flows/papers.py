"""Both papers in one command."""

from pathlib import Path

from ..infra.overviews import demo_report, reproduction_report
from ..infra.report import Report
from ..infra.steam.study import Study
from ..tasks.cooldown.extract import SERIES
from .cooldown.extract import extract_rods
from .cooldown.predict import predict
from .cooldown.reproduce import reproduce as reproduce_cooldown
from .cooldown.simulate import simulate
from .steam.reproduce import reproduce as reproduce_steam
from .steam.scan import scan
from .steam.train import train
from .steps import publish
from .workflow import workflow


@workflow("demo")
def demo(out: Path) -> None:
    """Scan steam generators and learn them; then film a simulated cooldown, find its rods, and predict half of them."""
    cases = scan(Study(), out / "scan.zarr")
    ensemble = train(cases, out / "ensemble", recipe="quick")

    film = simulate("68-rods", out / "simulation")
    rods = extract_rods(film / "stack.zarr", out / "rods")
    prediction = predict(rods / SERIES, out / "prediction")

    publish(demo_report(*map(Report.load, (cases, ensemble, rods, prediction))), out)


@workflow("reproduce")
def reproduce(out: Path, quick: bool = False) -> None:
    """Both papers' tables and figures, each beside the paper's own."""
    steam = reproduce_steam(out / "steam-generator", quick)
    cooldown = reproduce_cooldown(out / "cooldown", quick)
    publish(reproduction_report(Report.load(steam), Report.load(cooldown)), out)
