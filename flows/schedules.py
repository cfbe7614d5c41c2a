"""Flows on a schedule: each run redoes only what its inputs, settings or code have changed."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import prefect
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.runtime import flow_run
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from ..errors import HotlegError, InputError, ServiceError
from ..infra.archive import Archive, inbox_entries, is_settled, point
from ..infra.processes import exit_with, identity
from ..infra.runs import mark_dead_runs, sign_run
from ..infra.schedules import Schedule, load_schedules
from ..infra.server import team_server
from ..infra.settings import load_settings
from .catalogue import TRAININGS, find_flow, inbox_parameter, scheduled_arguments
from .workflow import Workflow

_SERVED_BY = "_HOTLEG_SERVED_BY"


def serve(file: Path, announce: Callable[[str], None]) -> None:
    """Deploy the file's schedules to the team's server, and start their runs until stopped."""
    schedules = load_schedules(file)
    for name, schedule in schedules.items():
        scheduled_arguments(file, name, schedule)  # a mistake shows now, and not at two in the morning
    server = team_server(load_settings().server)
    if server is None:
        raise ServiceError("Schedules need a server that stays up. Start `hotleg server`, or set server.url.")
    # A run that falls due while the last one is going is cancelled; queued, missed runs would pile up.
    one_at_a_time = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)
    os.environ[_SERVED_BY] = identity()
    with server.in_use():
        mark_dead_runs()  # which frees their schedules
        deployments: list[Any] = [
            scheduled.to_deployment(
                name,
                schedule=Cron(schedule.cron, timezone=schedule.timezone),
                parameters={"file": str(file.absolute()), "name": name},
                description=f"Runs `{schedule.flow}`.",
                concurrency_limit=one_at_a_time,
                entrypoint_type=EntrypointType.MODULE_PATH,  # by file name, relative imports fail
            )
            for name, schedule in schedules.items()
        ]
        for name, schedule in schedules.items():
            announce(f"{name}: `{schedule.flow}` at '{schedule.cron}' ({schedule.timezone}), into {schedule.out}")
        prefect.serve(*deployments, print_starting_message=False, limit=2 * len(deployments))


def _run_name() -> str:
    return f"{flow_run.parameters['name']} {flow_run.scheduled_start_time:%Y-%m-%d %H:%M %Z}"


@prefect.flow(name="schedule", flow_run_name=_run_name, persist_result=False)
def scheduled(file: Path, name: str) -> None:
    """One run of a schedule. The file is read afresh, so only a new time or name needs a restart."""
    if _SERVED_BY in os.environ:
        exit_with(os.environ[_SERVED_BY])
    sign_run()
    schedule = load_schedules(file)[name]
    flow, arguments = find_flow(schedule.flow), scheduled_arguments(file, name, schedule)
    if schedule.inbox:
        _work_through(schedule.inbox, flow, arguments, schedule)
        return
    result = _bring_up_to_date(flow, arguments, archive := Archive(schedule.out))
    if flow.kind in TRAININGS:
        from .steam.promotion import judge_once

        prefect.get_run_logger().info(judge_once(result, arguments.get("cases"), archive))


def _bring_up_to_date(flow: Workflow[...], arguments: dict[str, Any], archive: Archive) -> Path:
    key = flow.result(**arguments, out=archive.latest).job.key
    result = flow(**arguments, out=archive.place_for(key))  # returns at once if it is there
    point(archive.latest, result)
    prefect.get_run_logger().info("Up to date: %s", result)
    return result


def _work_through(inbox: Path, flow: Workflow[...], arguments: dict[str, Any], schedule: Schedule) -> None:
    """Give each entry its own archive. One that fails is reported after the others have had their turn."""
    failures = []
    for entry in inbox_entries(inbox):
        if schedule.out.is_relative_to(entry):
            continue
        if not is_settled(entry, schedule.settle_seconds):
            prefect.get_run_logger().info("%s waits: it may still be being copied.", entry.name)
            continue
        try:
            _try_entry(flow, arguments | {inbox_parameter(flow): entry}, Archive(schedule.out / entry.name))
        except Exception as error:
            failures.append(f"{entry.name}: {error}")
    if failures:
        raise HotlegError("\n".join(failures))


def _try_entry(flow: Workflow[...], arguments: dict[str, Any], archive: Archive) -> None:
    """Bad input would fail the same way each time, so it is noted and left; any other failure is tried again."""
    refusal = archive.refusal_for(flow.result(**arguments, out=archive.latest).job.key)
    if refusal.exists():
        prefect.get_run_logger().warning("Refused before, and unchanged since: see %s", refusal)
        return
    try:
        _bring_up_to_date(flow, arguments, archive)
    except InputError as error:
        refusal.parent.mkdir(parents=True, exist_ok=True)
        refusal.write_text(f"{error}\n", encoding="utf-8")
        raise
