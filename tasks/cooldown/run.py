"""What joins the stages of a run from a recording to its report."""

from pathlib import Path

from ...infra.report import Report
from ...infra.stores import open_store

FEWEST_TIMES, FEWEST_RODS = 6, 4  # to learn from an opening period, and then hide half of the rods


def can_predict(series: Path) -> bool:
    measured = open_store(series)["temperature"].notnull()
    return bool(measured.any("rod").sum() >= FEWEST_TIMES and measured.any("time").sum() >= FEWEST_RODS)


def joined_report(name: str, stack: Path, ingested: bool, rods: Path, prediction: Path | None) -> Report:
    """The stages' reports as one. Its conclusion holds all of theirs, as a lost frame matters as much as a result."""
    stages = [Report.load(path) for path in (prediction, rods, stack if ingested else None) if path]
    frames = open_store(stack)
    remarks = [stage.conclusion for stage in stages]
    if "saturated_pixels" in frames and frames["saturated_pixels"].any():
        remarks.insert(0, "The camera saturated, so the true peak may be higher than any figure here.")
    if not prediction:
        remarks.append(f"Nothing was predicted: that needs {FEWEST_RODS} rods and {FEWEST_TIMES} frames or more.")
    if losses := not ingested and frames.attrs.get("losses"):
        remarks.append(losses)
    simulated = str(frames.attrs.get("source")).startswith("simulated")
    return Report(
        title=f"Cooldown in {name}" + " (simulated)" * simulated,
        conclusion=" ".join(remarks),
        figures={label: text for stage in stages for label, text in list(stage.figures.items())[:3]},
        sections=[section for stage in stages for section in stage.as_sections()],
    )
