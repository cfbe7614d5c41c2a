"""The options of the commands that read a logger's file."""

from pathlib import Path
from typing import Annotated

import typer

Positions = Annotated[Path | None, typer.Option(help="A table of every body's name, x, y and perhaps z and radius.")]
Unit = Annotated[str | None, typer.Option(help="K, degC or degF, for columns whose headers give no unit.")]
