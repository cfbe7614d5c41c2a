"""One look for every plot, in colours that colour-blind readers can tell apart."""

from io import BytesIO
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Okabe and Ito's palette.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)
GREY = "#6B7280"

TEMPERATURE_MAP = "inferno"
MAGNITUDE_MAP = "viridis"
SIGNED_MAP = "RdBu_r"

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "font.size": 10,
    "legend.frameon": False,
}


def new_figure(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (8, 4), **options: Any
) -> tuple[Figure, Any]:
    """A figure of `size` inches and its axes, as `pyplot.subplots` gives them, but with no window."""
    matplotlib.rcParams.update(_STYLE)  # ticks and labels read the style long after the figure is made
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def plain(label: object) -> str:
    """A user's label as text: matplotlib reads what lies between dollar signs as a formula."""
    return str(label).replace("$", r"\$")


def as_png(figure: Figure) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=130, metadata={"Software": None})
    return buffer.getvalue()
