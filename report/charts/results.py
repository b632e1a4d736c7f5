"""How the desk did."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from swarmdesk.engine.analysis.diagnosis.diagnose import StepCount
from swarmdesk.engine.analysis.evaluation.accuracy import Accuracy
from swarmdesk.engine.analysis.learning_curve import Milestone
from swarmdesk.engine.experiments.results import Experiment
from swarmdesk.report.charts.canvas import (
    CROWD,
    DESK,
    FAINT,
    GAIN,
    INK,
    LINE,
    LOSS,
    PAPER,
    chart,
    days,
    time_axis,
    value_axis,
)
from swarmdesk.report.experiment_plot import draw_differences
from swarmdesk.report.views.runs import EquityPoint
from swarmdesk.report.views.thinning import extremes
from swarmdesk.report.wording import money, shortened, signed_percent

Interval = tuple[float, float]
LONGEST_NAME = 56
QUARTERS = (0, 0.25, 0.5, 0.75, 1)


@chart(110, "The estimate and its 95% interval, against zero")
def interval(figure: Figure, value: float, bounds: Interval, tone: str) -> None:
    axes = figure.add_axes((0, 0, 1, 1))
    reach = 1.1 * max(*map(abs, bounds), abs(value)) or 1
    colour = {"good": GAIN, "bad": LOSS}.get(tone, DESK)
    axes.axhline(0, color=FAINT, lw=1, alpha=0.4)
    axes.plot(bounds, (0, 0), color=colour, lw=18, alpha=0.25)
    axes.plot((0, 0), (-0.35, 0.35), color=FAINT, lw=2)
    axes.plot(value, 0, "o", color=colour, ms=20)
    axes.text(0, -0.9, "0", ha="center")
    axes.set(xlim=(-reach, reach), ylim=(-1, 0.5))
    axes.set_axis_off()


@chart(360, "Equity over time, and under it the fall from its peak")
def equity(figure: Figure, points: Sequence[EquityPoint], bankroll: float) -> None:
    upper = figure.add_axes((0.11, 0.36, 0.87, 0.58))
    lower = figure.add_axes((0.11, 0.1, 0.87, 0.16), sharex=upper)
    points = [points[at] for at in extremes([point.equity for point in points])]
    times, values = days([point.time for point in points]), [point.equity for point in points]
    upper.axhline(bankroll, color=FAINT, lw=1, ls=(0, (2, 3)))
    upper.fill_between(times, values, bankroll, color=DESK, alpha=0.09, lw=0)
    upper.plot(times, values, color=DESK, lw=2)
    upper.set_ylim(min(upper.get_ylim()[0], bankroll - 2), max(upper.get_ylim()[1], bankroll + 2))
    upper.xaxis.set_visible(False)
    upper.spines["bottom"].set_visible(False)
    value_axis(upper, lambda level: money(level, 0), most=5)
    falls = [-point.drawdown for point in points]
    lower.fill_between(times, falls, color=LOSS, alpha=0.15, lw=0)
    lower.plot(times, falls, color=LOSS, lw=1.2)
    deepest = min(*falls, -0.001)
    lower.set_ylim(1.05 * deepest, 0)
    lower.spines["bottom"].set_visible(False)
    value_axis(lower, signed_percent, (0, deepest))
    time_axis(lower)


@chart(280, "The profit of both runs over time")
def profits(figure: Figure, *curves: tuple[Sequence[EquityPoint], float]) -> None:
    axes = figure.add_axes((0.11, 0.13, 0.87, 0.79))
    for (points, bankroll), colour in zip(curves, (CROWD, DESK), strict=True):
        points = [points[at] for at in extremes([point.equity for point in points])]
        gains = [point.equity - bankroll for point in points]
        axes.plot(days([point.time for point in points]), gains, color=colour, lw=2)
    axes.set_ylim(min(axes.get_ylim()[0], -2), max(axes.get_ylim()[1], 2))
    value_axis(axes, lambda level: money(level, 0), most=5)
    time_axis(axes)


@chart(320, "The desk as markets resolved, learning and with its memory off")
def learning(figure: Figure, milestones: Sequence[Milestone], measure: str) -> None:
    axes = figure.add_axes((0.13, 0.2, 0.85, 0.72))
    axes.axhline(0, color=FAINT, lw=1, ls=(0, (2, 3)))
    for run, colour in (("control", CROWD), ("desk", DESK)):
        values = np.array([getattr(getattr(each, run), measure) for each in milestones], float)
        axes.plot([each.markets for each in milestones], values, color=colour, lw=2)
    axes.locator_params("x", integer=True, nbins=6)
    axes.set_xlabel("Markets resolved")
    value_axis(axes, signed_percent if measure == "skill" else lambda level: money(level, 0))


@chart(360, "How often YES came true, against the chance that was stated")
def calibration(figure: Figure, ours: Accuracy, theirs: Accuracy) -> None:
    axes = figure.add_axes((0.08, 0.1, 0.88, 0.84))
    axes.plot((0, 1), (0, 1), color=FAINT, lw=1, ls=(0, (2, 3)))
    heaviest = max(each.markets for each in (*ours.calibration, *theirs.calibration))
    for accuracy, colour in ((theirs, INK), (ours, DESK)):
        bins = accuracy.calibration
        stated, observed = [each.stated for each in bins], [each.observed for each in bins]
        sizes = [30 + 220 * each.markets / heaviest for each in bins]
        axes.plot(stated, observed, color=colour, lw=1.2, alpha=0.45)
        axes.scatter(stated, observed, sizes, colour, edgecolors=PAPER, zorder=3, clip_on=False)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1))
    axes.spines["bottom"].set_visible(False)
    axes.set_xticks(QUARTERS, [f"{level:.0%}" for level in QUARTERS])
    value_axis(axes, "{:.0%}".format, QUARTERS)


@chart(260, "The skill of each run in turn, against the market's")
def skills(figure: Figure, values: Sequence[float]) -> None:
    axes = figure.add_axes((0.1, 0.14, 0.88, 0.78))
    axes.axhline(0, color=FAINT, lw=1)
    axes.plot(range(1, len(values) + 1), values, "o-", color=DESK, lw=1, ms=6, mec=PAPER)
    axes.set_xlim(0.5, len(values) + 0.5)
    axes.locator_params("x", integer=True, nbins=8, min_n_ticks=1)
    value_axis(axes, signed_percent)


@chart(380, "The steps of a decision, and how many decisions passed each")
def diagnosis(figure: Figure, steps: Sequence[StepCount]) -> None:
    axes = figure.add_axes((0, 0, 1, 1))
    rows, left = range(len(steps)), np.zeros(len(steps))
    counts = np.array([(each.passed, each.failed, each.locked, each.skipped) for each in steps])
    shares = counts / counts.sum(axis=1, keepdims=True)
    for widths, colour in zip(shares.T[:3], (DESK, LOSS, LINE), strict=True):
        axes.barh(rows, widths, 0.15, left, color=colour)
        left = left + widths
    nodes = [row - 0.34 for row in rows]
    axes.plot([-0.045] * len(steps), nodes, "o-", color=FAINT, lw=1, ms=10, mfc=PAPER, mew=1.5)
    for height, step in zip(nodes, steps, strict=True):
        axes.text(0, height, step.label, color=INK, va="center")
        applied = step.passed + step.failed
        words = f"{step.passed:,} of {applied:,}" if applied else "never reached"
        axes.text(1, height, words, ha="right", va="center")
    axes.set(xlim=(-0.06, 1), ylim=(len(steps) - 0.75, -0.7))
    axes.set_axis_off()


@chart(150, "Each arm's difference from the baseline, with its interval")
def differences(figure: Figure, experiment: Experiment, metric: str) -> None:
    arms = experiment.arm_names[1:]
    height = 90 + 62 * len(arms)
    figure.set_figheight(height / figure.dpi)
    axes = figure.add_axes((0.04, 40 / height, 0.92, 1 - 44 / height))
    draw_differences(axes, experiment, metric)
    axes.set_xlabel("")
    for line in axes.lines:  # large enough to be seen on a phone
        line.set_markersize(12)
    for row, name in enumerate(arms):
        axes.text(
            -0.04,
            row - 0.25,
            shortened(name, LONGEST_NAME),
            color=INK,
            transform=axes.get_yaxis_transform(),
        )
