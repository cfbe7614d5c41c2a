"""Where to put a given number of sensors, and what error to expect from fewer or more."""

from pathlib import Path

from ...infra.cooldown.placement_report import Check
from ...infra.report import Report
from ...tasks.cooldown import place as tasks
from ..steps import fan_out, on_cluster, publish, scratch
from ..workflow import workflow


@workflow("cooldown place")
def place(
    source: Path,
    out: Path,
    sensors: int = 12,
    positions: Path | None = None,
    unit: str | None = None,
    day_first: bool | None = None,
) -> None:
    """Rank the bodies as places for sensors, then try the choice on the example cooldown, if there is one."""
    work = scratch()
    plans = on_cluster("Placing", tasks.choose, source, positions, unit, day_first, sensors, work, out)
    errors = fan_out("Checking on the example", tasks.check, plans, work, out)
    checks = [Check(method, count, error) for (method, count, _), error in zip(plans, errors, strict=True)]
    publish(Report.model_validate(on_cluster("Reporting", tasks.describe, checks, work, out)), out)
