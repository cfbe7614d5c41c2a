"""An `--out` folder: written once, by one run, resumable, and visible only when complete."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic_core import to_jsonable_python

from ..errors import InputError
from .files import UNFINISHED, checksums, files_in, known_checksums, stamp
from .provenance import ABOUT, MANIFEST, Job, Manifest, digest


class Result:
    """The result that `kind` of work makes at `path`. Parameters that are paths count by their contents.

    >>> result = Result(folder / "answer", "example", {"question": 6 * 7})
    >>> with result.claimed():
    ...     _ = (result.draft / "answer.txt").write_text("42")
    ...     result.publish()
    >>> result.is_finished()
    True
    """

    def __init__(self, path: Path, kind: str, parameters: Mapping[str, object]) -> None:
        self.path = path.resolve()
        self._unfinished = self.path.parent / (self.path.name + UNFINISHED)
        self._inputs = {name: value for name, value in parameters.items() if isinstance(value, Path)}
        settings = {name: value for name, value in parameters.items() if name not in self._inputs}
        with suppress(InputError):
            known_checksums.update(Manifest.read(self.path).stamps)
        self.job = Job(kind=kind, settings=to_jsonable_python(settings, inf_nan_mode="strings"), inputs=self._digests())
        self._work = self._unfinished / self.job.key  # one for each job, so that a resume never mixes two
        self.draft = self._work / self.path.name  # becomes `path`
        self.scratch = self._work / ".scratch"  # survives a crash, and is dropped at the end

    def is_finished(self) -> bool:
        """Whether this very result is there already. Anything else in its place is refused."""
        if not self.path.exists() or (self.path.is_dir() and not any(self.path.iterdir())):
            return False
        remedy = "Choose another --out, or move it away."
        if not (self.path / MANIFEST).is_file():
            raise InputError(f"{self.path} already exists, and is not a hotleg result. {remedy}")
        manifest = Manifest.read(self.path)
        if manifest.job.kind != self.job.kind:
            raise InputError(f"{self.path} already holds the result of `{manifest.job.kind}`. {remedy}")
        if differences := self.job.differences(manifest.job):
            raise InputError(f"{self.path} already holds a result that differs in: {', '.join(differences)}. {remedy}")
        if damage := manifest.damage(self.path):
            raise InputError(f"{self.path} has changed since it was written, at {damage[0]}. {remedy}")
        return True

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the right to write. The system frees the lock when a process dies, so none is ever stale."""
        self._unfinished.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._unfinished / "hotleg.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"Another run is writing {self.path}. Wait for it, or choose another --out.") from None
        try:
            self.draft.mkdir(parents=True, exist_ok=True)
            self.scratch.mkdir(exist_ok=True)
            yield
        finally:
            if (self.path / MANIFEST).exists() or not any(file.is_file() for file in self._work.rglob("*")):
                shutil.rmtree(self._work, ignore_errors=True)
            Path(lock.lock_file).unlink(missing_ok=True)
            lock.release()
            with suppress(OSError):  # other jobs' unfinished work stays
                self._unfinished.rmdir()

    def publish(self) -> None:
        """Seal the draft with its manifest, and give it its name."""
        if changed := [name for name, now in self._digests().items() if now != self.job.inputs[name]]:
            shutil.rmtree(self._work)  # it mixes the input's two states
            raise InputError(f"{self._inputs[changed[0]]} changed during the run. Run again once it is complete.")
        self._tidy_draft()
        files = {name: file for name, file in files_in(self.draft).items() if name != MANIFEST}
        sums = checksums(files)
        inputs = [file for path in self._inputs.values() for file in self._input_files(path).values()]
        stamps = {key: known_checksums[key] for key in map(stamp, [*files.values(), *inputs]) if key in known_checksums}
        manifest = Manifest(job=self.job, checksums=sums, stamps=stamps)
        (self.draft / MANIFEST).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
        if not self.is_finished():
            with suppress(FileNotFoundError):
                self.path.rmdir()  # only ever an empty folder
            self.draft.rename(self.path)

    def _tidy_draft(self) -> None:
        (self.draft / ABOUT).mkdir(exist_ok=True)
        if (self.draft / "zarr.json").exists():  # Zarr warns of any folder in a store that is not a group
            (self.draft / ABOUT / "zarr.json").write_text(json.dumps({"zarr_format": 3, "node_type": "group"}))
        for pattern in (f"*{UNFINISHED}", f".*{UNFINISHED}.*"):  # what killed writers left
            for leftover in list(self.draft.rglob(pattern)):
                if leftover.is_dir():
                    shutil.rmtree(leftover)
                leftover.unlink(missing_ok=True)

    def _digests(self) -> dict[str, str]:
        return {name: digest(checksums(self._input_files(path))) for name, path in self._inputs.items()}

    def _input_files(self, path: Path) -> dict[str, Path]:
        """Leaves out a manifest, which holds a date, and this result, which may lie in its input's folder."""
        path = path.resolve()
        nested = self.path != path and self.path.is_relative_to(path)
        return {
            name: file
            for name, file in files_in(path).items()
            if not name.endswith(MANIFEST)
            and not (nested and (file.is_relative_to(self.path) or file.is_relative_to(self._unfinished)))
        }
