"""What a result was made from: the code, the libraries, the settings and the inputs."""

import json
import platform
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, Self

import xxhash
from pydantic import BaseModel, Field

from .. import __version__
from ..errors import InputError
from .files import checksums, files_in, load_versioned_json

FORMAT_VERSION = 1
ABOUT = "about"  # the folder of a result that describes it
MANIFEST = f"{ABOUT}/manifest.json"

_LAYERS = ("flows", "tasks", "infra", "learning", "physics")
_LIBRARIES = ("iapws", "numba", "numpy", "scipy", "scikit-learn", "torch", "xarray", "zarr", "dask", "prefect")


def digest(value: object) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())


@cache
def code_checksum() -> str:
    """Covers the source itself, since an edited checkout keeps its version number."""
    root = Path(__file__).parents[1]
    sources = [file for layer in _LAYERS for file in (root / layer).rglob("*.py")]
    return digest(checksums({file.relative_to(root).as_posix(): file for file in sources}))


def versions() -> dict[str, str]:
    found = {"hotleg": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            found[library] = version(library)
    return found


class Job(BaseModel):
    """Everything that decides a result. Equal jobs give equal results."""

    kind: str
    settings: dict[str, Any]
    inputs: dict[str, str]  # checksums by parameter
    code: str = Field(default_factory=code_checksum)

    @property
    def key(self) -> str:
        return digest(self.model_dump())[:16]

    def differences(self, other: "Job") -> list[str]:
        """The names of what differs, for a message."""
        ours, theirs = self.settings | self.inputs, other.settings | other.inputs
        names = sorted(name for name in ours.keys() | theirs.keys() if ours.get(name) != theirs.get(name))
        return names + ["hotleg's code"] * (self.code != other.code)


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    job: Job
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    versions: dict[str, str] = Field(default_factory=versions)
    checksums: dict[str, str]  # by file of the result
    stamps: dict[str, str]  # checksums by file stamp, of inputs too, so that a rerun reads no unchanged file

    @classmethod
    def read(cls, result: Path) -> Self:
        file = result / MANIFEST
        if not file.is_file():
            raise InputError(f"{result} is not a finished hotleg result: it has no {MANIFEST}.")
        return load_versioned_json(file, cls, FORMAT_VERSION)

    def damage(self, result: Path) -> list[str]:
        """The files of the result that are missing or have changed."""
        present = {name: file for name, file in files_in(result).items() if name in self.checksums}
        found = checksums(present)
        return [name for name, expected in self.checksums.items() if found.get(name) != expected]
