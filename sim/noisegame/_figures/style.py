"""How every figure looks. Nothing here touches pyplot or the global style."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib import rcsetup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from noisegame._common import percent, printable

# Seaborn's colour-blind palette and white grid, stated here because importing it takes a second.
PALETTE = [
    *("#0173b2", "#de8f05", "#029e73", "#d55e00", "#cc78bc"),
    *("#ca9161", "#fbafe4", "#949494", "#ece133", "#56b4e9"),
]
BLUE, ORANGE, GREEN, VERMILION = PALETTE[:4]
GREY, INK = "#8a8f98", "#1f2933"
# One meaning for each colour, in every figure.
HONEST, STRATEGIC, OPTIMUM, TRUTH = BLUE, VERMILION, GREEN, INK

_THEME: dict[Any, Any] = {
    **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize"], 10.8),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 9.9),
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], ".15"),
    **dict.fromkeys(["figure.facecolor", "axes.facecolor", "patch.edgecolor"], "white"),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 6),
    **dict.fromkeys(["figure.autolayout", "figure.constrained_layout.use"], False),
    "axes.axisbelow": True,
    "axes.edgecolor": ".8",
    "axes.grid": True,
    "axes.linewidth": 1.25,
    "axes.prop_cycle": rcsetup.cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "font.family": ["sans-serif"],
    "font.sans-serif": ["DejaVu Sans", "Verdana", "sans-serif"],
    "grid.color": "#e6e8eb",
    "grid.linewidth": 1,
    "legend.frameon": False,
    "lines.solid_capstyle": "round",
    "patch.force_edgecolor": True,
    "text.parse_math": True,
    "text.usetex": False,
    "xtick.bottom": False,
    "ytick.left": False,
}


class Picture(Figure):
    """A figure that a notebook shows even though pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        return image_bytes(self, "png")


@contextmanager
def theme() -> Iterator[None]:
    """Draw in the project's style. Use it in a `with`, or as the decorator `@theme()`."""
    with mpl.rc_context(_THEME):
        yield


def new_figure(
    columns: int = 1, rows: int = 1, *, width: float = 9.0, height: float = 3.6, **subplots: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure and a flat list of its axes. Call it, and draw, inside `theme()`."""
    figure = Picture(figsize=(width, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **subplots).flat)


def plain(label: object, width: int = 36) -> str:
    """Return a user's label for a figure: never read as mathematics, and short enough to fit."""
    text = printable(label)
    if len(text) > width:  # a category's level is at the end, so keep both ends
        text = f"{text[: width // 2]}…{text[-(width // 2 - 1) :]}"
    return text.replace("$", r"\$")


@contextmanager
def laid_out(figure: Figure) -> Iterator[None]:
    """Lay a figure out once. Otherwise each `savefig` does so, and draws it twice."""
    with theme(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        try:
            yield
        finally:
            figure.set_layout_engine(engine)


def image_bytes(figure: Figure, kind: str) -> bytes:
    """Return a figure as "png" or "svg". The same figure gives the same bytes."""
    buffer = io.BytesIO()
    # An SVG keeps its text as text, so the browser supplies the letters that the font lacks.
    with laid_out(figure), mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "noisegame"}):
        figure.savefig(buffer, format=kind, dpi=130, metadata={"Date": None})
    return buffer.getvalue()


def as_percent(share: float, _position: object) -> str:
    """Label a tick with as many digits as it has."""
    return percent(share, 6)


def plain_log_ticks(axis: Axis) -> None:
    """Label a logarithmic axis with round numbers, once its limits are final."""
    low, high = axis.get_view_interval()
    decades = math.log10(high / low)
    steps = (1, 1.5, 2, 3, 5, 7) if decades < 1.1 else (1, 2, 5) if decades < 3 else (1,)
    axis.set_major_locator(LogLocator(subs=steps, numticks=9))
    axis.set_minor_formatter(NullFormatter())
    if low > 1e-6 and high < 1e8:
        axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    elif len(steps) > 1:
        axis.set_major_formatter(lambda value, _: f"{value:.2g}")
