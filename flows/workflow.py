"""What turns a method into a flow: `@workflow`."""

import inspect
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any, Generic, ParamSpec, get_args

from ..infra.results import Result
from ..infra.services import services

Parameters = ParamSpec("Parameters")


@dataclass
class Run:
    result: Result
    steps: Counter[str] = field(default_factory=Counter)  # how often each title has been used


current_run: ContextVar[Run] = ContextVar("current_run")


class Workflow(Generic[Parameters]):
    """A method that fills the folder `out`, run as a Prefect flow on Dask.

    Calling it returns the finished result's path: at once if it is there already, or else after starting, or
    resuming, the work. The method itself sees `out` as the unfinished folder. Its other parameters are scalars,
    pydantic models, and paths, which are its inputs.
    """

    def __init__(self, kind: str, method: Callable[Parameters, object]) -> None:
        self.kind, self.method = kind, method
        self.signature = inspect.signature(method, eval_str=True)
        wraps(method)(self)

    def __call__(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Path:
        arguments = self._arguments(*args, **kwargs)
        result = self.result(**arguments)
        if not result.is_finished():
            with result.claimed():
                if not result.is_finished():  # another run may have finished just before the claim
                    with services(self.method.__module__):
                        self._run(result, arguments)
        return result.path

    def result(self, **arguments: Any) -> Result:
        """The result that these arguments stand for, whether or not it has been made."""
        parameters = self._arguments(**arguments)
        return Result(parameters.pop("out"), self.kind, parameters)

    def _arguments(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """All of them by name, with absolute paths: a worker has another current folder."""
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return {
            name: Path(value).absolute() if self.takes_path(name) and isinstance(value, str | Path) else value
            for name, value in bound.arguments.items()
        }

    def takes_path(self, name: str) -> bool:
        annotation = self.signature.parameters[name].annotation
        return Path in (annotation, *get_args(annotation))

    def _run(self, result: Result, arguments: dict[str, Any]) -> None:
        # Imported only now: a finished result needs none of them, and the server is starting meanwhile.
        from prefect import Flow
        from prefect_dask.task_runners import DaskTaskRunner

        from ..infra.runs import sign_run

        def fill(**arguments: Any) -> None:
            sign_run()
            token = current_run.set(Run(result))
            try:
                method: Callable[..., object] = self.method
                method(**arguments | {"out": result.draft})
            finally:
                current_run.reset(token)
            result.publish()

        flow = Flow(
            fill,
            name=self.kind,
            description=inspect.getdoc(self.method),
            flow_run_name=lambda: f"{self.kind} → {result.path.name}",
            task_runner=DaskTaskRunner(),  # joins the cluster of `services`
            validate_parameters=False,
            persist_result=False,
        )
        flow(**arguments)


def workflow(kind: str) -> Callable[[Callable[Parameters, object]], Workflow[Parameters]]:
    return lambda method: Workflow(kind, method)
