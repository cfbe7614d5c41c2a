"""The schedules file: which flow runs when, on what, and where its results go."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import available_timezones

from cronsim import CronSim, CronSimError
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, RootModel, field_validator

from ..errors import InputError
from .files import load_toml


class Schedule(BaseModel):
    model_config = ConfigDict(extra="forbid")

    flow: str
    cron: str
    timezone: str
    out: Path
    parameters: dict[str, Any] = {}
    inbox: Path | None = None  # run the flow on each entry of this folder
    settle_seconds: NonNegativeFloat = 120  # an entry that changed more lately may still be being copied

    @field_validator("cron")
    @classmethod
    def _is_cron(cls, cron: str) -> str:
        try:
            CronSim(cron, datetime.now())
        except CronSimError as error:
            raise ValueError(f"{error}; write minute, hour, day, month and weekday, as in '0 2 * * *'") from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _is_timezone(cls, name: str) -> str:
        if name not in available_timezones():
            raise ValueError(f"{name!r} is not a time zone; write one such as 'Europe/Paris' or 'UTC'")
        return name


_Schedules = RootModel[dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Schedule]]


def load_schedules(path: Path) -> dict[str, Schedule]:
    """Each table of the file by name. Its paths count from the file's folder."""
    schedules = load_toml(path, _Schedules).root
    if not schedules:
        raise InputError(f"{path} holds no schedule. Add a table with flow, cron, timezone and out.")
    for schedule in schedules.values():
        schedule.out = beside(path, schedule.out)
        schedule.inbox = beside(path, schedule.inbox) if schedule.inbox else None
    if len({schedule.out for schedule in schedules.values()}) < len(schedules):
        raise InputError(f"{path}: two schedules share an `out`. Give each its own folder.")
    return schedules


def beside(file: Path, path: str | Path) -> Path:
    return file.absolute().parent / Path(path).expanduser()
