"""`hotleg cooldown simulate`, `ingest`, `calibrate` and `run`."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...errors import InputError
from ..long_commands import Out, long_command

if TYPE_CHECKING:
    from ...infra.cameras.options import Overrides

app = typer.Typer()

Command = Callable[..., Path]
Recording = Annotated[
    Path, typer.Argument(help="FLIR .seq, .csq, .fff or JPEG, TIFF, NumPy, NetCDF, Zarr, or a folder of frames.")
]

_READING = {
    "scale": "K per count, for a file that holds no calibration.",
    "offset": "The temperature at zero counts, in --unit.",
    "unit": "K, degC or degF, for a file that does not say.",
    "band_start": "Where the camera's band starts [µm], if the file holds no calibration; else 7.5.",
    "band_end": "Where it ends [µm]; else 13.",
    "saturation_temperature": "Mask pixels that look this hot [K] or hotter.",
    "window_temperature": "The window's own temperature [K].",
}
_CORRECTING = {
    "window_transmission": "The share of radiance that the window passes, from `calibrate`.",
    "emissivity": "The surface's emissivity.",
    "reflected_temperature": "The temperature [K] of what the surface reflects.",
    "distance": "The length of the path through air [m].",
    "air_temperature": "The air's temperature [K].",
    "humidity": "The air's relative humidity, as a fraction.",
    "frame_rate": "Frames a second [Hz], for a file that holds no times.",
}


def _calibration_options(helps: dict[str, str]) -> Callable[[Command], Command]:
    """Give a command one option for each of these settings, and hand it their values together as `calibration`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathering(**arguments: Any) -> Path:
            from ...infra.cameras.options import Overrides
            from ...infra.files import validating

            with validating("The options"):
                calibration = Overrides(**{name: arguments.pop(name) for name in helps})
            return command(**arguments, calibration=calibration)

        own = [item for item in inspect.signature(command).parameters.values() if item.name != "calibration"]
        added = [_option(name, text) for name, text in helps.items()]
        vars(gathering)["__signature__"] = inspect.Signature([*own, *added])
        gathering.__annotations__ = {item.name: item.annotation for item in (*own, *added)}
        return gathering

    return decorate


def _option(name: str, text: str) -> inspect.Parameter:
    kind = str | None if name == "unit" else float | None
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=typer.Option(None, help=text), annotation=kind
    )


@app.command()
@long_command
def simulate(
    out: Out,
    rig: Annotated[str, typer.Argument(help="68-rods, 7-rods, pebbles or blocks.")] = "68-rods",
    count: Annotated[int | None, typer.Option(help="How many rods, pebbles or blocks.")] = None,
    sensors: Annotated[int | None, typer.Option(help="How many of them are logged; else half, up to 200.")] = None,
    duration: Annotated[float | None, typer.Option(help="The cooldown's length [s].")] = None,
    interval: Annotated[float | None, typer.Option(help="The time between readings [s].")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", help="Any setting of the rig or the camera, such as noise=3.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the packing, the contacts and the noise.")] = 0,
) -> Path:
    """Simulate a cooldown: the truth, a logger's tables and, for rods, a camera's stack."""
    from ...flows.cooldown.simulate import simulate
    from ...physics.cooldown.camera import Camera, camera_for, check_film
    from ...physics.cooldown.rigs import Rig, rig_named

    usual = {"count": count, "sensors": sensors, "duration": duration, "interval": interval}
    changes = {name: value for name, value in usual.items() if value is not None} | _parsed(settings or [])
    known = [*Rig.model_fields, *Camera.model_fields]
    if unknown := changes.keys() - known:
        raise InputError(f"There is no setting {min(unknown)!r}. Choose from: {', '.join(known)}.")
    chosen = rig_named(rig).but(**{name: changes.pop(name) for name in Rig.model_fields if name in changes})
    camera = camera_for(chosen).but(**changes)
    check_film(chosen, camera)
    return simulate(chosen, out, camera, seed)


@app.command()
@long_command
@_calibration_options(_CORRECTING | _READING)
def ingest(recording: Recording, out: Out, *, calibration: "Overrides") -> Path:
    """Store a recording as a Zarr stack, with its raw counts and calibration. Options override what the file holds."""
    from ...flows.cooldown.ingest import ingest

    _check(recording, calibration, out)
    return ingest(recording, out, calibration)


@app.command()
@long_command
@_calibration_options(_READING)
def calibrate(
    with_window: Annotated[Path, typer.Argument(help="A hot target, filmed through the window.")],
    without_window: Annotated[Path, typer.Argument(help="The same target and view, with the window taken away.")],
    out: Out,
    window_uncertainty: Annotated[float, typer.Option(help="How well the window's temperature is known [K].")] = 2.0,
    target_uncertainty: Annotated[float, typer.Option(help="How far the target may differ between them [K].")] = 1.0,
    *,
    calibration: "Overrides",
) -> Path:
    """Find a window's transmission, with its uncertainty."""
    from ...flows.cooldown.calibrate import calibrate
    from ...physics.cooldown.window import Doubts
    from ...tasks.cooldown.calibrate import open_pair

    doubts = Doubts().but(window_uncertainty=window_uncertainty, target_uncertainty=target_uncertainty)
    if not out.exists():
        open_pair(with_window, without_window, calibration)
    return calibrate(with_window, without_window, out, calibration, doubts)


@app.command()
@long_command
@_calibration_options(_CORRECTING | _READING)
def run(
    recording: Recording,
    out: Out,
    rods: Annotated[Path | None, typer.Option(help="A corrected rods.csv, used instead of the finder.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the rods that are held out for the scores.")] = 0,
    *,
    calibration: "Overrides",
) -> Path:
    """Go from a camera's file to the report: ingest, extract and predict. Options override what the file holds."""
    from ...flows.cooldown.run import run
    from ...infra.cooldown.rod_table import read_rods

    if rods:
        read_rods(rods)
    _check(recording, calibration, out)
    return run(recording, out, calibration, rods, seed)


def _check(recording: Path, calibration: "Overrides", out: Path) -> None:
    """Refuse a faulty recording before the services start. A finished run need not open it at all."""
    from ...infra.cameras.video import Video

    if not out.exists():
        Video.open(recording, calibration)


def _parsed(settings: list[str]) -> dict[str, object]:
    if faulty := [setting for setting in settings if "=" not in setting]:
        raise InputError(f"--set takes a name and a value, as in --set noise=3, not {faulty[0]!r}.")
    return {name.strip().replace("-", "_"): value.strip() for name, value in (item.split("=", 1) for item in settings)}
