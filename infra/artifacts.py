"""A report's figures, tables and plots, as artifacts of the run in the dashboard."""

import re

from prefect.artifacts import create_image_artifact, create_markdown_artifact
from slugify import slugify

from .report import Grid, Plot, Report


def send_artifacts(report: Report, kind: str) -> None:
    """Artifacts with one key form a history in the dashboard, so keys hold no figure that changes between runs."""
    figures = Grid(caption="", header=["Figure", "Value"], rows=[list(item) for item in report.figures.items()])
    summary = f"# {_plain(report.title)}\n\n{_plain(report.conclusion)}\n\n{_markdown(figures)}"
    create_markdown_artifact(summary, key=slugify(f"{kind} summary"), description=_plain(report.conclusion))
    for section in report.sections:
        for number, block in enumerate((block for block in section.blocks if not isinstance(block, str)), 1):
            key = slugify(f"{kind} {section.title} {number}")
            if isinstance(block, Plot):
                create_image_artifact(block.uri, key=key, description=_plain(block.caption))
            else:
                create_markdown_artifact(_markdown(block), key=key, description=_plain(block.caption))


def _markdown(grid: Grid) -> str:
    header, *rows = ([_plain(cell) for cell in row] for row in [grid.header, *grid.rows])
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _plain(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|#!&~])", r"\\\1", " ".join(text.split()))
