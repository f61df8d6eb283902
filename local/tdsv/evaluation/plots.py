"""Figures, as SVG text. Importing this module imports matplotlib."""

import io
import math
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from statistics import NormalDist
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

from tdsv.data.tsv import read_tsv
from tdsv.errors import InputError
from tdsv.evaluation.metrics import Curve, crossing
from tdsv.evaluation.tables import Rate
from tdsv.files import atomic

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
_DASHES = ("-", "--", ":", "-.")
_CURVES_PER_PANEL = 6
_DET_TICKS = (0.01, 0.1, 0.5, 1, 2, 5, 10, 20, 40, 60, 80, 95)
_UNDATED: dict[str, dict] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
_STYLE: Any = {
    "text.parse_math": False,  # a `$` in a name is a dollar sign
    "svg.fonttype": "none",
    "svg.hashsalt": "tdsv",  # the same results give the same bytes
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.framealpha": 0.9,
    "legend.edgecolor": "none",
    "legend.fontsize": 8.5,
}


def as_svg[**P](draw: Callable[P, Figure]) -> Callable[P, str]:
    """Draw in the common style, and return the figure as SVG."""

    @wraps(draw)
    def render(*args: P.args, **kwargs: P.kwargs) -> str:
        return _render(lambda: draw(*args, **kwargs), "svg").decode()

    return render


def _render(draw: Callable[[], Figure], kind: str) -> bytes:
    content = io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        draw().savefig(content, format=kind, dpi=150, metadata=_UNDATED[kind])
    return content.getvalue()


def _write(path: Path, draw: Callable[[], Figure]) -> None:
    kind = path.suffix[1:].lower()
    if kind not in _UNDATED:
        raise InputError(f"{path}: end the figure's name in .svg, .pdf or .png")
    try:
        with atomic(path) as file:
            file.write(_render(draw, kind))
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def _panels(count: int, across: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    """A grid of panels of the given size. Margins are fixed: fitting them draws all twice."""
    across = min(count, across)
    down = math.ceil(count / across)
    figure = Figure(figsize=(across * width, down * height))
    left, right, bottom, top = 0.72, 0.15, 0.55, 0.35
    inner_width, inner_height = width - left - right, height - bottom - top
    grid = figure.add_gridspec(
        down,
        across,
        left=left / (across * width),
        right=1 - right / (across * width),
        bottom=bottom / (down * height),
        top=1 - top / (down * height),
        wspace=(left + right) / inner_width,
        hspace=(bottom + top) / inner_height,
    )
    return figure, [figure.add_subplot(grid[index]) for index in range(count)]


def _line_style(index: int) -> dict[str, Any]:
    lap, colour = divmod(index, len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": _DASHES[lap % len(_DASHES)], "linewidth": 1.5}


def _probit(rates: Any) -> np.ndarray:
    return np.array([NormalDist().inv_cdf(rate) for rate in np.clip(rates, 1e-9, 1 - 1e-9)])


def _det_line(curve: Curve) -> tuple[np.ndarray, np.ndarray]:
    """At most about 2,000 points of a curve, evenly spread on probit axes."""
    levels = np.vectorize(NormalDist().cdf)(np.linspace(-4, 4, 500))
    after = np.append(np.searchsorted(curve.fr, levels), np.searchsorted(-curve.fa, -levels))
    kept = np.union1d(after - 1, after)
    return _probit(curve.fa[kept]), _probit(curve.fr[kept])


def split_panels(curves: Mapping[str, Curve]) -> dict[str, dict[str, Curve]]:
    """Spread many systems over panels, each of which repeats the first system for reference."""
    names = list(curves)
    count = max(1, math.ceil((len(names) - 1) / _CURVES_PER_PANEL))
    groups = np.array_split(np.arange(1, len(names)), count)
    return {
        f"{number} of {count}" if count > 1 else "": {
            names[index]: curves[names[index]] for index in (0, *group)
        }
        for number, group in enumerate(groups if names else [], 1)
    }


def _det(panels: Mapping[str, Mapping[str, Curve]]) -> Figure:
    """DET curves by panel title and label, all on the same probit axes. A dot marks the EER."""
    if not panels:
        figure = Figure(figsize=(5, 1))
        figure.text(0.5, 0.5, "No DET curve: it needs target and non-target trials.", ha="center")
        return figure
    eers = [100 * crossing(c.fa, c.fr) for curves in panels.values() for c in curves.values()]
    lowest = 0.01 if min(eers) < 1 else 0.1
    highest = 40 if max(eers) < 5 else 80 if max(eers) < 35 else 95
    ticks = np.array([tick for tick in _DET_TICKS if lowest <= tick <= highest])
    positions = _probit(ticks / 100)
    limits = positions[0], positions[-1]
    side = 5.6 if len(panels) == 1 else 4.9
    figure, axes = _panels(len(panels), 2, side, side)
    for ax, (title, curves) in zip(axes, panels.items(), strict=True):
        ax.plot(limits, limits, color="#bbbbbb", linewidth=0.7)
        lines, labels = [], []
        for index, (label, curve) in enumerate(curves.items()):
            eer = crossing(curve.fa, curve.fr)
            lines += ax.plot(*_det_line(curve), **_line_style(index))
            ax.plot(*_probit([eer, eer]), "o", color=lines[-1].get_color(), markersize=4)
            labels.append(f"{label} (EER {100 * eer:.2f}%)")
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_ticks(positions, [f"{tick:g}" for tick in ticks])
        ax.set(xlim=limits, ylim=limits, title=title)
        ax.set(xlabel="False accepts (%)", ylabel="False rejects (%)")
        corner: Any = "lower left" if min(eers) > 15 else "upper right"
        ax.legend(lines, labels, loc=corner)
    return figure


det = as_svg(_det)


def write_det(path: Path, curves: Mapping[str, Curve]) -> None:
    _write(path, lambda: _det({"": curves}))


@as_svg
def distributions(
    systems: Mapping[str, tuple[Mapping[str, np.ndarray], float | None, str]],
) -> Figure:
    """A panel per system: its scores by label, a threshold and the name of that threshold."""
    colours = dict(zip(("target", "nontarget", "wrong-text", "unlabelled"), COLOURS, strict=False))
    across = 2 if len(systems) in (2, 4) else 3
    figure, axes = _panels(len(systems), across, 3.3 if len(systems) > 4 else 4.2, 2.4)
    for ax, (name, (by_label, threshold, meaning)) in zip(axes, systems.items(), strict=True):
        # A few outliers would squeeze everything else into one bin.
        ends = [np.percentile(scores, [0.5, 99.5]) for scores in by_label.values()]
        edges = np.histogram_bin_edges(ends, 40)
        for label, scores in by_label.items():
            shares = 100 * np.histogram(scores, edges)[0] / len(scores)
            # These often lie just where the targets do, and a second fill would blend with theirs.
            look: Any = {"lw": 1.3} if label == "wrong-text" else {"fill": True, "alpha": 0.45}
            ax.stairs(shares, edges, color=colours[label], label=label, **look)
        ax.set(title=name, xlabel="Score", ylabel="Trials (%)")
        if threshold is not None:
            ax.axvline(threshold, color="#222222", linewidth=1, linestyle="--")
            ax.set_xlabel(f"Score (dashed: {meaning})")
        ax.locator_params(nbins=4)
        ax.grid(False)
    axes[0].set_ylim(top=1.3 * axes[0].get_ylim()[1])
    axes[0].legend(loc="upper center", ncols=3, handlelength=0.8, columnspacing=0.8, fontsize=7.5)
    return figure


@as_svg
def phone_bars(systems: Mapping[str, Mapping[str, float]]) -> Figure:
    """A panel per system: d' by phone, in the order given."""
    figure, axes = _panels(len(systems), 1, 9.8, 2.4)
    for ax, (name, by_phone) in zip(axes, systems.items(), strict=True):
        ax.bar(range(len(by_phone)), list(by_phone.values()), color=COLOURS[0])
        ax.set_xticks(range(len(by_phone)), list(by_phone), fontsize=8)
        ax.set(title=name, ylabel="d′", xlim=(-0.7, len(by_phone) - 0.3))
        ax.grid(False, axis="x")
    return figure


@as_svg
def trends(
    panels: Mapping[str, Mapping[str, Mapping[str, Rate]]], steps: Sequence[str], xlabel: str
) -> Figure:
    """EERs with their intervals, by panel title, line and step along the horizontal axis."""
    figure, axes = _panels(len(panels), 2, 5.6 if len(panels) == 1 else 4.9, 3.6)
    for ax, (title, lines) in zip(axes, panels.items(), strict=True):
        for index, (label, points) in enumerate(lines.items()):
            shown = [step for step in steps if step in points]
            rates = [points[step] for step in shown]
            eer, low, high = np.array([(r.value, r.low, r.high) for r in rates], float).T
            # Side by side, so that the intervals do not hide each other.
            x = np.array([steps.index(step) for step in shown]) + 0.04 * index
            x -= 0.02 * (len(lines) - 1)
            style = _line_style(index)
            ax.plot(x, eer, marker="o", markersize=4, label=label, **style)
            ax.vlines(x, low, high, color=style["color"], alpha=0.4, linewidth=1.2)
        ax.set_xticks(range(len(steps)), steps)
        ax.set(title=title, xlabel=xlabel, ylabel="EER (%), with 95% interval")
        ax.set_ylim(bottom=0)
        ax.legend(loc="best", ncols=1 + len(lines) // 4)
    return figure


@as_svg
def cost(table: Path) -> Figure:
    """A TSV of `normalization`, `registered` and `trial_ms`, on logarithmic axes."""
    costs = read_tsv(table).sort_values("registered", kind="stable")
    figure, (ax,) = _panels(1, 1, 5.6, 3.9)
    for index, (name, rows) in enumerate(costs.groupby("normalization", sort=False)):
        style = _line_style(index)
        ax.loglog(rows["registered"], rows["trial_ms"], marker="o", label=name, **style)
    ax.set_xticks(costs["registered"].unique())
    decades = np.log10(costs["trial_ms"])
    ax.set_ylim(10 ** math.floor(decades.min() - 0.05), 10 ** math.ceil(decades.max() + 0.05))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        axis.set_minor_locator(NullLocator())
    ax.set(xlabel="Registered speakers", ylabel="Cost of one trial (ms)")
    ax.legend(loc="upper left")
    return figure
