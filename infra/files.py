"""Files that appear whole or not at all, and their checksums."""

import os
import time
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import xxhash
from pydantic import BaseModel, ValidationError

from ..errors import InputError

UNFINISHED = ".partial"
MAX_TOML_BYTES = 1 << 20
CLOCK_TICK_NS = 20_000_000  # two writes this close together can leave a file's timestamps equal

Model = TypeVar("Model", bound=BaseModel)

# Checksums by file stamp, so that gigabytes are read once, however many stages and reruns look at them.
known_checksums: dict[str, str] = {}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid4().hex}{UNFINISHED}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def stamp(file: Path) -> str:
    """Text that changes whenever the file does: the change time cannot be set back as the modification time can."""
    status = file.stat()
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def checksum(file: Path) -> str:
    """The XXH128 digest of a file, as `xxhsum -H2` prints it."""
    before = stamp(file)
    if before in known_checksums:
        return known_checksums[before]
    settled = time.time_ns() - file.stat().st_ctime_ns > CLOCK_TICK_NS
    digest = xxhash.xxh3_128()
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    if settled:
        known_checksums[before] = digest.hexdigest()
    return digest.hexdigest()


def checksums(files: dict[str, Path]) -> dict[str, str]:
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return dict(zip(files, threads.map(checksum, files.values()), strict=True))


def require(path: Path, kind_of_file: str | None = None) -> None:
    """Refuse a path that is missing or, where it must be a kind of file, a folder."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the name and the current folder.")
    if kind_of_file and not path.is_file():
        raise InputError(f"{path} is a folder. Give {kind_of_file}.")


def files_in(path: Path) -> dict[str, Path]:
    """The files under a folder by relative name, in order; a plain file goes by its suffix, which says its format."""
    require(path)
    if not path.is_dir():
        return {path.suffix.lower(): path}
    return {file.relative_to(path).as_posix(): file for file in sorted(path.rglob("*")) if file.is_file()}


def read_toml(path: Path) -> dict[str, Any]:
    require(path, "a TOML file")
    if not 0 < path.stat().st_size <= MAX_TOML_BYTES:
        raise InputError(f"{path} is {'over 1 MB' if path.stat().st_size else 'empty'}. Give the right TOML file.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a TOML file in UTF-8: {error}. Correct it in a text editor.") from None


@contextmanager
def validating(source: object) -> Iterator[None]:
    """Turn pydantic's complaints into one message that names `source` and each key at fault."""
    try:
        yield
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(str(part) for part in fault["loc"])
            unknown = fault["type"] in {"extra_forbidden", "unexpected_keyword_argument"}
            cause = "no such key; check its spelling" if unknown else fault["msg"].removeprefix("Value error, ")
            faults.append(f"{key}: {cause}" if key else cause)
        raise InputError(f"{source}: {'; '.join(faults)}") from None


def load_toml(path: Path, model: type[Model]) -> Model:
    with validating(path):
        return model.model_validate(read_toml(path))


def check_format_version(path: Path, found: int, newest: int) -> None:
    if found > newest:
        raise InputError(f"{path} was written by a newer hotleg. Upgrade to open it.")


class _Versioned(BaseModel):
    format_version: int


def load_versioned_json(path: Path, model: type[Model], newest: int) -> Model:
    """The version is read first, as a newer file may not fit the model."""
    content = path.read_bytes()
    with validating(f"{path} is damaged"):
        check_format_version(path, _Versioned.model_validate_json(content).format_version, newest)
        return model.model_validate_json(content)
