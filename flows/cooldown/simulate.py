"""A simulated cooldown, with what a camera and a logger would have recorded of it."""

from pathlib import Path

from ...physics.cooldown.camera import Camera, camera_for, check_film
from ...physics.cooldown.rigs import Rig, rig_named
from ...tasks.cooldown.simulate import cool_down, describe, film_frames, lay_out_film, write_log
from ..steps import fan_out, on_cluster, publish
from ..workflow import workflow


@workflow("cooldown simulate")
def simulate(rig: Rig | str, out: Path, camera: Camera | None = None, seed: int = 0) -> None:
    """Pack the bodies, let them cool, log some of them, and, if they are rods, film them."""
    rig = rig_named(rig) if isinstance(rig, str) else rig
    camera = camera or camera_for(rig)
    check_film(rig, camera)
    on_cluster("Cooling", cool_down, rig, camera, seed, out)
    on_cluster("Logging", write_log, rig.logged_bodies, seed, out)
    if rig.bodies == "rods":
        runs = on_cluster("Laying out the film", lay_out_film, camera, out)
        fan_out("Filming", film_frames, runs, camera, seed, out)
    publish(on_cluster("Reporting", describe, rig, seed, out), out)
