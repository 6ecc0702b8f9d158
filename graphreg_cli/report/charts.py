"""Charts as SVG images. They hold numbers and our own words; names stand beside them as text."""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator, PercentFormatter

from graphreg_cli.report.legend import COLOURS, GREY
from graphreg_cli.report.trust import Shares
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.validation.quality import CurvePoint

INK, MUTED, RULE = "#1b232c", "#55606c", "#e3e6ea"
MOST_STEPS = 500
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "graphreg",  # else each run has its own ids
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "font.size": 9.5,
    "text.color": MUTED,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": RULE,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": RULE,
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "legend.frameon": False,
}


@contextmanager
def house_style() -> Iterator[None]:
    """Draw inside this, and the user's own matplotlib settings have no say."""
    with style.context(["default", _STYLE]):
        yield


def as_uri(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def reliability(bins: Shares) -> str:
    figure, axes = _chart("Confidence", "Labels that were right")
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=(0, (4, 3)), linewidth=1)
    axes.vlines(bins.x, *bins.intervals, color=COLOURS[0], alpha=0.3, linewidth=3.5)
    axes.plot(bins.x, bins.accuracy, "o-", color=COLOURS[0], markersize=5, linewidth=1.2)
    axes.set(xlim=(0, 1.03), ylim=(0, 1.03))
    _in_percent(axes.yaxis)
    return as_uri(figure)


def coverage(curve: Shares) -> str:
    figure, axes = _chart("Nodes kept, the most confident first", "Labels that were right")
    axes.fill_between(curve.x, *curve.intervals, color=COLOURS[0], alpha=0.15, linewidth=0)
    axes.plot(curve.x, curve.accuracy, "o-", color=COLOURS[0], markevery=[-1], markersize=5)
    axes.set(xlim=(0, 1.03), ylim=_up_to_all(curve.intervals.min()))
    _in_percent(axes.xaxis, axes.yaxis)
    return as_uri(figure)


def convergence(solve: Convergence) -> str | None:
    """None for a solve that left no trail."""
    history = np.array(solve.history, float)
    steps = np.flatnonzero(np.isfinite(history))
    if len(steps) < 2:
        return None
    steps = steps[np.unique(np.linspace(0, len(steps) - 1, MOST_STEPS).astype(int))]
    measure = {"residual": "Relative residual", "gap": "Relative duality gap"}[solve.measure]
    figure, axes = _chart("Iteration", measure)
    # An exact answer has no place on a logarithmic scale, so it is drawn at the foot.
    floor = min(solve.tol, history[steps].min(where=history[steps] > 0, initial=1)) / 10
    axes.semilogy(steps + 1, np.maximum(history[steps], floor), color=COLOURS[0])
    axes.axhline(solve.tol, color=GREY, linestyle=(0, (4, 3)), linewidth=1)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"1e{np.log10(value):.0f}"))
    axes.yaxis.set_minor_locator(NullLocator())
    return as_uri(figure)


def learning(curves: Mapping[str, Sequence[CurvePoint]]) -> str | None:
    """A line for each method. None if there is no line to draw."""
    if all(len(points) < 2 for points in curves.values()):
        return None
    figure, axes = _chart("Seeds", "Accuracy")
    for (name, points), colour, marker in zip(curves.items(), COLOURS, "os^Dv*X", strict=False):
        x, y = [point.seeds for point in points], [point.accuracy for point in points]
        axes.plot(x, y, marker=marker, color=colour, label=name, markersize=5)
    axes.set(xlim=(0, None), ylim=_up_to_all(axes.dataLim.ymin - 0.05))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    _in_percent(axes.yaxis)
    axes.legend(ncols=2, loc="lower right")
    return as_uri(figure)


def _in_percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1, decimals=0))


def _up_to_all(lowest: float) -> tuple[float, float]:
    """Limits from a round share below `lowest` to just past 100%."""
    foot = max(0, np.floor(5 * lowest) / 5)
    return foot, 1 + 0.03 * (1 - foot)


def _chart(across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.2, 3))
    return figure, figure.add_axes((0.16, 0.16, 0.81, 0.82), xlabel=across, ylabel=up)
