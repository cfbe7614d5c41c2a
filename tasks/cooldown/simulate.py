"""The units of work of a simulation: the truth, a logger's tables, and a film."""

from pathlib import Path

import dask.array
import pandas as pd

from ...infra.cooldown.simulation_report import simulation_report
from ...infra.cooldown.stacks import chunk_frames, create_stack
from ...infra.exports import write_table
from ...infra.report import Report
from ...infra.stores import open_store, write_dataset, write_region
from ...physics.cooldown.camera import Camera, film, in_pixels
from ...physics.cooldown.rigs import Rig
from ...physics.cooldown.simulator import logged, simulate

TRUTH, STACK, LOG, POSITIONS = "truth.zarr", "stack.zarr", "log.csv", "positions.csv"
CHUNK_READINGS = 1 << 20
BATCH_PIXELS = 1 << 25  # filmed at once, as setting up the scene costs as much as many frames


def cool_down(rig: Rig, camera: Camera, seed: int, out: Path) -> None:
    """Store the truth. Where rods are filmed, it says too where each lies in the first frame."""
    truth = simulate(rig, seed)
    if rig.bodies == "rods":
        seen = in_pixels(truth, camera)
        truth = truth.assign(column=seen["x"].variable, row=seen["y"].variable, pixel_radius=seen["radius"].variable)
    write_dataset(out / TRUTH, truth, kind="series", chunks={"time": max(1, CHUNK_READINGS // rig.count)})


def write_log(sensors: int, seed: int, out: Path) -> None:
    """The two tables that `predict` takes: the sensors' readings, and the place of every body."""
    truth = open_store(out / TRUTH)
    names = [f"B{number + 1}" for number in range(truth.sizes["rod"])]
    places = {f"{axis} [mm]": (1000 * truth[axis].values).round(4) for axis in [*"xyz", "radius"] if axis in truth}
    write_table(pd.DataFrame({"body": names, **places}), out / POSITIONS)
    readings = logged(truth, sensors, seed)
    log = pd.DataFrame(readings.values.round(2), columns=[f"{names[body]} [K]" for body in readings["rod"].values])
    log.insert(0, "time [s]", truth["time"].values)
    write_table(log, out / LOG)


def lay_out_film(camera: Camera, out: Path) -> list[tuple[int, int]]:
    truth = open_store(out / TRUTH)
    frames = dask.array.empty((truth.sizes["time"], camera.height, camera.width), dtype="f4", chunks=-1)
    template = truth[["time"]].assign(temperature=(("time", "y", "x"), frames, {"units": "K"}))
    return create_stack(out / STACK, template.drop_attrs(deep=False).assign_attrs(source=truth.attrs["source"]))


def film_frames(span: tuple[int, int], camera: Camera, seed: int, out: Path) -> None:
    truth, chunk = open_store(out / TRUTH), chunk_frames(camera.height, camera.width)
    step = chunk * max(1, BATCH_PIXELS // (chunk * camera.height * camera.width))
    for start in range(*span, step):
        write_region(out / STACK, film(truth, camera, slice(start, min(start + step, span[1])), seed), "time", start)


def describe(rig: Rig, seed: int, out: Path) -> Report:
    truth = open_store(out / TRUTH).load()
    stack = open_store(out / STACK) if rig.bodies == "rods" else None
    return simulation_report(rig, truth, logged(truth, rig.logged_bodies, seed), stack)
