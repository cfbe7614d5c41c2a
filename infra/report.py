"""A report: what a run found, conclusion first. It becomes one self-contained page, and the dashboard's artifacts."""

import re
from base64 import b64encode
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import BaseModel

from .. import __version__
from .files import replacing
from .provenance import ABOUT

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MAX_ROWS = 200  # more belongs in a file beside the report


class Plot(BaseModel):
    kind: Literal["plot"] = "plot"
    caption: str
    uri: str

    @classmethod
    def of(cls, figure: "Figure", caption: str) -> Self:
        from .plots import as_png  # reading a report back needs no matplotlib

        return cls.of_png(as_png(figure), caption)

    @classmethod
    def of_png(cls, png: bytes, caption: str) -> Self:
        return cls(caption=caption, uri=f"data:image/png;base64,{b64encode(png).decode()}")


class Grid(BaseModel):
    """A table, as text."""

    kind: Literal["grid"] = "grid"
    caption: str
    header: list[str]
    rows: list[list[str]]

    @classmethod
    def of(cls, frame: "pd.DataFrame", caption: str) -> Self:
        """The frame's columns, without its index. Put units in the column names."""
        if len(frame) > MAX_ROWS:
            caption = f"{caption} (the first {MAX_ROWS} of {len(frame):,} rows)"
        rows = [[_cell(value) for value in row] for row in frame.head(MAX_ROWS).itertuples(index=False)]
        return cls(caption=caption, header=[str(name) for name in frame.columns], rows=rows)

    def numeric_columns(self) -> list[bool]:
        """Which columns hold figures, and so line up on the right."""
        return [all(re.match(r"[-+–\d]|$", row[index]) for row in self.rows) for index in range(len(self.header))]


class Section(BaseModel):
    title: str
    blocks: list[str | Plot | Grid]  # text is a paragraph
    opens_part: bool = False


class Report(BaseModel):
    title: str
    conclusion: str
    figures: dict[str, str] = {}  # the few key figures, with units, by label
    sections: list[Section] = []

    def save(self, result: Path) -> None:
        from jinja2 import Template

        template = Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"), autoescape=True)
        page = template.render(report=self, version=__version__)
        for path, text in {page_of(result): page, result / ABOUT / "report.json": self.model_dump_json()}.items():
            with replacing(path) as temporary:
                temporary.write_text(text, encoding="utf-8")

    @classmethod
    def load(cls, result: Path) -> Self:
        return cls.model_validate_json((result / ABOUT / "report.json").read_bytes())

    def as_sections(self) -> list[Section]:
        """This report as one part of a larger one, opened by its title and its conclusion."""
        return [Section(title=self.title, blocks=[self.conclusion], opens_part=True), *self.sections]


def page_of(result: Path) -> Path:
    """Where a result keeps its page. The top of a Zarr store may hold only arrays and groups."""
    return (result / ABOUT if (result / "zarr.json").exists() else result) / "report.html"


def _cell(value: object) -> str:
    import numpy as np

    if isinstance(value, float | np.floating):
        return "–" if np.isnan(value) else f"{value:,.0f}" if 1e4 <= abs(float(value)) < 1e12 else f"{value:.4g}"
    return "–" if value is None else str(value)
