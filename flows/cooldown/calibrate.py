"""A window's transmission, from a target filmed with and without it."""

from pathlib import Path

from ...infra.cameras.options import AS_STORED, Overrides
from ...physics.cooldown.window import USUAL_DOUBTS, Doubts
from ...tasks.cooldown.calibrate import calibrate_window
from ..steps import on_cluster, publish
from ..workflow import workflow


@workflow("cooldown calibrate")
def calibrate(
    with_window: Path,
    without_window: Path,
    out: Path,
    calibration: Overrides = AS_STORED,
    doubts: Doubts = USUAL_DOUBTS,
) -> None:
    """Compare the two sets of images in radiance, for the window's correction factor (cooldown paper, Section 2)."""
    publish(on_cluster("Comparing", calibrate_window, with_window, without_window, calibration, doubts, out), out)
