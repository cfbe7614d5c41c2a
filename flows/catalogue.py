"""Every flow by its command's name, and its arguments from a schedule's parameters."""

from importlib import import_module
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, create_model

from ..errors import InputError
from ..infra.files import load_toml, validating
from ..infra.schedules import Schedule, beside
from .workflow import Workflow

FLOWS = {
    "demo": "papers:demo",
    "reproduce": "papers:reproduce",
    "sg scan": "steam.scan:scan",
    "sg sensitivity": "steam.sensitivity:sensitivity",
    "sg train": "steam.train:train",
    "sg retrain": "steam.retrain:retrain",
    "sg monitor": "steam.monitor:monitor",
    "cooldown simulate": "cooldown.simulate:simulate",
    "cooldown ingest": "cooldown.ingest:ingest",
    "cooldown calibrate": "cooldown.calibrate:calibrate",
    "cooldown extract": "cooldown.extract:extract_rods",
    "cooldown predict": "cooldown.predict:predict",
    "cooldown place": "cooldown.place:place",
    "cooldown run": "cooldown.run:run",
}
TRAININGS = {"sg train", "sg retrain"}  # a schedule keeps the best of their ensembles as its current one


def find_flow(name: str) -> Workflow[...]:
    if name not in FLOWS:
        raise InputError(f"There is no flow {name!r}. Choose from: {', '.join(FLOWS)}.")
    module, function = FLOWS[name].split(":")
    flow: Workflow[...] = getattr(import_module(f".{module}", __package__), function)
    return flow


def inbox_parameter(flow: Workflow[...]) -> str:
    """An inbox's entries become the flow's first parameter."""
    first = next(iter(flow.signature.parameters))
    if first == "out" or not flow.takes_path(first):
        raise InputError(f"The flow `{flow.kind}` reads no file, so it cannot have an inbox.")
    return first


def scheduled_arguments(file: Path, name: str, schedule: Schedule) -> dict[str, Any]:
    """The schedule's parameters, checked against its flow's. One that takes a table also takes a TOML file's name."""
    flow = find_flow(schedule.flow)
    supplied = {"out", inbox_parameter(flow)} if schedule.inbox else {"out"}
    fields: dict[str, Any] = {
        key: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
        for key, parameter in flow.signature.parameters.items()
        if key not in supplied
    }
    given = dict(schedule.parameters)
    for key, value in given.items():
        if key in fields and isinstance(value, str):
            if flow.takes_path(key):
                given[key] = beside(file, value)
            elif value.lower().endswith(".toml") and (model := _model_in(fields[key][0])):
                given[key] = load_toml(beside(file, value), model)
    with validating(f"{file}, parameters of [{name}] (it takes {', '.join(fields)})"):
        return dict(create_model("Parameters", __config__=ConfigDict(extra="forbid"), **fields).model_validate(given))


def _model_in(annotation: Any) -> type[BaseModel] | None:
    options = (annotation, *get_args(annotation))
    return next((option for option in options if isinstance(option, type) and issubclass(option, BaseModel)), None)
