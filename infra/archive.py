"""The folders of a schedule: an archive that keeps every result, and an inbox that it takes inputs from."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ..errors import InputError
from .files import UNFINISHED, files_in, replacing

_IN_TRANSIT = {".part", ".partial", ".filepart", ".crdownload", ".tmp"}
_CLUTTER = {"thumbs.db", "desktop.ini"}


@dataclass(frozen=True)
class Archive:
    """Results named by date and job, such as `2027-01-02-9f3c…`, with links to the ones that matter."""

    folder: Path

    @property
    def latest(self) -> Path:
        """A link to the result for the inputs as they last were."""
        return self.folder / "latest"

    @property
    def current(self) -> Path:
        """A link to the best of a training's ensembles."""
        return self.folder / "current"

    def place_for(self, key: str) -> Path:
        """Where this job's result is, or was begun, or else should go."""
        for earlier in sorted(self.folder.glob(f"*-{key}")) + sorted(self.folder.glob(f"*-{key}{UNFINISHED}")):
            return earlier.with_name(earlier.name.removesuffix(UNFINISHED))
        return self.folder / f"{datetime.now(UTC):%Y-%m-%d}-{key}"

    def verdict_on(self, result: Path) -> Path:
        """The file that says whether a retrained ensemble became the current one, and why."""
        return self.folder / f"{result.name}.verdict.txt"

    def refusal_for(self, key: str) -> Path:
        """The file that says why this job's input was refused."""
        return self.folder / f"refused-{key}.txt"


def point(link: Path, result: Path) -> None:
    """Move a link in one step, so that a reader always finds a whole result."""
    if link.exists() and not link.is_symlink():
        raise InputError(f"{link} is not hotleg's link, so it cannot be moved. Rename it.")
    with replacing(link) as temporary:
        temporary.symlink_to(result.relative_to(link.parent.resolve()), target_is_directory=True)


def inbox_entries(inbox: Path) -> list[Path]:
    if not inbox.is_dir():
        raise InputError(f"The inbox {inbox} is not a folder. Create it, or correct the schedule.")
    entries = sorted(inbox.iterdir())
    return [entry for entry in entries if not entry.name.startswith(".") and entry.name.lower() not in _CLUTTER]


def is_settled(entry: Path, seconds: float) -> bool:
    """Whether copying seems to be over. The change time tells, as copies often keep the modification time."""
    try:
        last_change = max(file.stat().st_ctime for file in [entry, *files_in(entry).values()])
    except (FileNotFoundError, InputError):  # renamed just now
        return False
    return entry.suffix.lower() not in _IN_TRANSIT and time.time() - last_change >= seconds
