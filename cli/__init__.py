"""The command line: arguments, messages and exit codes. Commands import their libraries only when they run."""

import errno
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from .. import __version__
from ..errors import HotlegError, InputError, ServiceError

FAILED, BAD_INPUT, SERVICE_FAILED = 1, 2, 3  # exit codes


def _group(summary: str, *modules: str) -> typer.Typer:
    group = typer.Typer(help=summary, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
    for module in modules:
        group.add_typer(import_module(module, __name__).app)
    return group


app = _group("Steam generator and core cooldown calculations.", ".papers", ".team")
app.add_typer(_group("Steam generators.", ".steam.solve", ".steam.monitor", ".steam.surrogate"), name="sg")
app.add_typer(
    _group("Core cooldown.", ".cooldown.recordings", ".cooldown.extract", ".cooldown.predict", ".cooldown.place"),
    name="cooldown",
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"hotleg {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None: ...


def main(args: Sequence[str] | None = None) -> None:
    """Run a command, and exit."""
    try:
        app(args, prog_name="hotleg")
    except (HotlegError, OSError, MemoryError) as error:
        typer.echo(f"Error: {_explain(error)}", err=True)
        if isinstance(error, InputError):
            sys.exit(BAD_INPUT)
        sys.exit(SERVICE_FAILED if isinstance(error, ServiceError) else FAILED)


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Use fewer workers (cluster.workers), or a smaller job."
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    place = f": {error.filename}" if error.filename else ""
    if error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}:
        return f"{error.strerror}{place}. Free some space; the same command then resumes."
    return f"{error.strerror}{place}. Check the path and its permissions."
