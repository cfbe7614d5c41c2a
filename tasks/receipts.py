"""A receipt for each finished unit of work, so that a resumed run does none of them again."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..infra.files import replacing


def run_once(receipt: Path, work: Callable[[], object]) -> None:
    """The worker writes the receipt, last, so that it holds even if the flow has died meanwhile."""
    if receipt.exists():
        return
    if not receipt.parent.is_dir():
        raise FileNotFoundError(f"A worker cannot see {receipt.parent}. Put --out on a disk that all nodes share.")
    text = json.dumps(work())
    with replacing(receipt) as temporary:
        temporary.write_text(text)


def read_receipt(receipt: Path) -> Any:
    return json.loads(receipt.read_text())
