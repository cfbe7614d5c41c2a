"""Where to put a given number of sensors, and what error to expect from fewer or more."""

from pathlib import Path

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
    checks = fan_out("Checking on the example", tasks.check, plans, work, out)
    publish(on_cluster("Reporting", tasks.describe, checks, work, out), out)
