"""Commands for a team: the dashboard, schedules, and checking a result."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError

app = typer.Typer()


@app.command()
def server(
    host: Annotated[str | None, typer.Option(help="Address to listen on.  [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="[default: 4200]")] = None,
) -> None:
    """Run the team's dashboard, behind a password."""
    from ..infra.dashboard import run_dashboard
    from ..infra.settings import load_settings

    given = {name: value for name, value in {"host": host, "port": port}.items() if value}
    settings = load_settings().server.model_copy(update=given)
    run_dashboard(settings, lambda url: typer.echo(f"Dashboard: {url}\nPassword: in {settings.password_file}"))


@app.command()
def serve(schedules: Annotated[Path, typer.Argument(help="A TOML file with one table for each schedule.")]) -> None:
    """Run flows on schedules, until stopped."""
    from ..flows.schedules import serve

    serve(schedules, typer.echo)


@app.command()
def verify(result: Annotated[Path, typer.Argument(help="The --out of a finished command.")]) -> None:
    """Check every file of a result against its checksum."""
    from ..infra.provenance import Manifest

    manifest = Manifest.read(result)
    if damage := manifest.damage(result):
        raise InputError(
            f"{len(damage)} files of {result} are missing or changed: {', '.join(damage[:5])}. Restore it."
        )
    made = f"`{manifest.job.kind}`, hotleg {manifest.versions['hotleg']}, {manifest.created:%Y-%m-%d %H:%M} UTC"
    typer.echo(f"{result} is whole: {len(manifest.checksums)} files from {made}.")
