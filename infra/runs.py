"""Dead runs. Prefect leaves a killed run as Running for ever; these two mark it Crashed."""

from datetime import timedelta
from uuid import UUID

from prefect import get_client
from prefect.client.schemas import filters
from prefect.client.schemas.objects import StateType
from prefect.runtime import flow_run
from prefect.states import Crashed

from .processes import identity, is_dead

_PROCESS = "hotleg.process"


def sign_run() -> None:
    """Record which process the current run lives in."""
    with get_client(sync_client=True) as client:
        client.update_flow_run_labels(UUID(flow_run.id), {_PROCESS: identity()})


def mark_dead_runs() -> None:
    """Mark the runs of this machine whose process is gone, and their steps."""
    running = filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=[StateType.RUNNING]))
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(flow_run_filter=filters.FlowRunFilter(state=running)):
            if _PROCESS not in run.labels or not is_dead(str(run.labels[_PROCESS])):
                continue
            client.set_flow_run_state(run.id, Crashed(message="Its process died."), force=True)
            of_run = filters.FlowRunFilter(id=filters.FlowRunFilterId(any_=[run.id]))
            for step in client.read_task_runs(flow_run_filter=of_run):
                if step.state and not step.state.is_final():
                    client.set_task_run_state(step.id, Crashed(message="Its process died."), force=True)


def watch_heartbeats() -> None:
    """Have the server mark a run, from any machine, that stays silent for 90 seconds."""
    from prefect.events.actions import ChangeFlowRunState
    from prefect.events.schemas.automations import AutomationCore, EventTrigger

    silence = {
        "match": {"prefect.resource.id": "prefect.flow-run.*"},
        "for_each": ["prefect.resource.id"],
        "after": ["prefect.flow-run.heartbeat"],
        "expect": ["prefect.flow-run.*"],
        "posture": "Proactive",
        "within": timedelta(seconds=90),
    }
    automation = AutomationCore(
        name="Mark silent runs as crashed",
        trigger=EventTrigger.model_validate(silence),
        actions=[ChangeFlowRunState.model_validate({"state": "CRASHED", "message": "No heartbeat for 90 seconds."})],
    )
    with get_client(sync_client=True) as client:
        if not client.read_automations_by_name(automation.name):
            client.create_automation(automation)
