"""The charts, as SVG images. They hold only numbers and graphreg's own words, never users' text."""

import base64
import io
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import PercentFormatter

from graphreg_cli.report.legend import COLOURS, GREY, MARKERS
from graphreg_cli.report.trust import Shares
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.validation.intervals import wilson
from graphreg_cli.validation.quality import CurvePoint
from graphreg_cli.validation.trade_offs import Cut

INK, MOST_DOTS = "#1b232c", 1000
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "graphreg",  # Without this, each run would give its shapes other ids.
    "axes.prop_cycle": cycler(color=COLOURS),
    "lines.markersize": 5,
}

house_style = partial(style.context, ["default", "seaborn-v0_8-whitegrid", _STYLE])
"""Draw inside this context, so that the user's own matplotlib settings have no effect."""


def as_uri(figure: Any) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def reliability(bins: Shares) -> str:
    axes = _chart("Confidence", "Labels that were right", xlim=(0, 1.03), ylim=(0, 1.03))
    axes.plot([0, 1], "--", color=GREY, linewidth=1)
    axes.vlines(
        bins.x, *np.transpose([*map(wilson, bins.accuracy, bins.tested)]), alpha=0.3, linewidth=3.5
    )
    axes.plot(bins.x, bins.accuracy, "o-")
    return as_uri(axes.figure)


def against_truth(truth: Floats, estimates: Floats) -> str:
    """The dots are evenly spaced in the order of the truth. A long tail gets a log scale."""
    order = np.lexsort((estimates, truth))[:: len(truth) // MOST_DOTS + 1]
    x, y = points = np.array([truth, estimates])[:, order]
    scale = "log" if 0 < 30 * points.min() < points.max() else "linear"
    axes = _chart("True", "Estimated")
    axes.set(xscale=scale, yscale=scale)
    axes.plot(*[[points.min(), points.max()]] * 2, "--", color=GREY, linewidth=1)
    axes.plot(x, y, "o", markersize=3.5, markeredgewidth=0, alpha=0.6)
    if scale == "linear":
        axes.ticklabel_format(scilimits=(-3, 4), useMathText=True)
    return as_uri(axes.figure)


def errors(cuts: Sequence[Cut], max_error: float | None) -> str:
    axes = _chart("Nodes answered, the surest first", "Answers that were wrong", xlim=(0, 1.03))
    axes.xaxis.set_major_formatter("{x:.0%}")
    points = [(c.share, *(1 - np.r_[c.precision, c.interval])) for c in cuts]
    return _banded(axes, points, max_error)


def precision(cuts: Sequence[Cut], max_error: float | None) -> str:
    axes = _chart("Tested nodes flagged, the highest first", "Alerts that were right")
    axes.locator_params("x", integer=True)
    points = [(c.nodes, c.precision, *c.interval) for c in cuts]
    return _banded(axes, points, max_error and 1 - max_error)


def _banded(axes: Axes, points: Sequence[tuple[float, ...]], limit: float | None) -> str:
    """Each point is x, y, and the ends of y's interval."""
    x, y, *ends = np.transpose(points)
    axes.fill_between(x, *ends, alpha=0.15)
    axes.plot(x, y, "o-")
    if limit:
        axes.axhline(limit, linestyle="--", color=GREY, linewidth=1)
    axes.set(xlim=(0, None), ylim=(0, None))
    return as_uri(axes.figure)


def convergence(solve: Convergence) -> str | None:
    """There is no chart for a solve that recorded fewer than two steps."""
    if np.isfinite(solve.history).sum() < 2:
        return None
    measure = {"residual": "Relative residual", "gap": "Relative duality gap"}[solve.measure]
    axes = _chart("Iteration", measure)
    # An exact answer has no place on a logarithmic scale, so it is drawn well below the tolerance.
    axes.semilogy(np.arange(len(solve.history)) + 1, np.maximum(solve.history, solve.tol / 1000))
    axes.axhline(solve.tol, linestyle="--", color=GREY, linewidth=1)
    axes.locator_params("x", integer=True)
    axes.yaxis.set_major_formatter("{x:.0e}")
    return as_uri(axes.figure)


def learning(curves: Mapping[str, Sequence[CurvePoint]]) -> str | None:
    """A line for each method. There is no chart if no method has two points."""
    if all(len(points) < 2 for points in curves.values()):
        return None
    axes = _chart("Seeds", "Accuracy")
    for (name, points), marker in zip(curves.items(), MARKERS, strict=False):
        x, y = [point.seeds for point in points], [point.accuracy for point in points]
        axes.plot(x, y, marker=marker, label=name)
    axes.set_ylim(axes.dataLim.ymin - 0.05, 1.01)  # A tighter scale would make noise look steep.
    axes.locator_params("x", integer=True)
    axes.legend(ncols=2)
    return as_uri(axes.figure)


def _chart(across: str, up: str, **settings: Any) -> Axes:
    """Empty axes, whose vertical scale is in percent unless the caller changes it."""
    figure = Figure(figsize=(4.2, 3))
    axes = figure.add_axes((0.18, 0.16, 0.78, 0.78), xlabel=across, ylabel=up, **settings)
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return axes
