"""A receipt for each finished unit of work, so that a resumed run does none of them again."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from ..infra.files import replacing


def run_once(receipt: Path, work: Callable[[], object]) -> None:
    """The worker writes the receipt, last, so that it holds even if the flow has died meanwhile."""
    if receipt.exists():
        return
    if not receipt.parent.is_dir():
        raise FileNotFoundError(f"A worker cannot see {receipt.parent}. Put --out on a disk that all nodes share.")
    text = json.dumps(work(), default=to_jsonable_python)
    with replacing(receipt) as temporary:
        temporary.write_text(text)


def read_receipts(receipts: list[Path], task: Callable[..., object]) -> list[Any]:
    """What the task returned each time, as the type that it is annotated to return."""
    answer = TypeAdapter(get_type_hints(task).get("return", Any))
    return [answer.validate_python(json.loads(receipt.read_text())) for receipt in receipts]
