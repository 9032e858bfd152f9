"""How the numbers on a figure's axes are written."""

import math

from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, NullFormatter


def as_percent(share: float, _position: object) -> str:
    """Label a tick with as many digits as it has."""
    return f"{100 * share:g}%"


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
