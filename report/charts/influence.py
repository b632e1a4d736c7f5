"""How belief travelled through the crowd."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.figure import Figure

from swarmdesk.core.odds import percent
from swarmdesk.report.charts.canvas import (
    CROWD,
    DESK,
    FAINT,
    INK,
    chart,
    days,
    time_axis,
    value_axis,
)
from swarmdesk.report.charts.markets import draw_price_and_belief, fit_probabilities, usual_step
from swarmdesk.report.views.influence import Flow, Story
from swarmdesk.report.views.markets import Timeline
from swarmdesk.report.wording import group, shortened, speaker

GAP = 0.085  # between two groups, which leaves a small one room for its label
LEAST = 0.01  # a smaller share of the whole is left out
LONGEST_NAME = 18
SOURCE_COLOURS = {"prices": INK, "news": DESK, "outside": DESK}


@chart(460, "Whose posts changed whose beliefs")
def flows(figure: Figure, every_flow: Sequence[Flow]) -> None:
    axes = figure.add_axes((0.32, 0.03, 0.47, 0.94))
    names = {flow: speaker(flow) for flow in every_flow}
    writers = authors(every_flow)
    drawn = [flow for flow in every_flow if names[flow] in writers]
    audiences = _totals((group(flow.audience), flow.share) for flow in drawn)
    height = 1 + GAP * (max(len(writers), len(audiences)) - 1)
    left, right = _stack(writers, height), _stack(audiences, height)
    colours = {names[flow]: SOURCE_COLOURS.get(flow.source, CROWD) for flow in drawn}
    for name, top in left.items():
        axes.fill_between((-0.025, 0), top, top + writers[name], color=colours[name], lw=0)
        short = shortened(name, LONGEST_NAME)
        axes.text(-0.05, top + writers[name] / 2, short, color=INK, ha="right", va="center")
    for name, top in right.items():
        axes.fill_between((1, 1.025), top, top + audiences[name], color=FAINT, lw=0)
        axes.text(1.05, top + audiences[name] / 2, name, color=INK, va="center")
    across = np.linspace(0, 1, 24)
    ease = across**2 * (3 - 2 * across)
    for flow in sorted(drawn, key=lambda flow: (left[names[flow]], right[group(flow.audience)])):
        author, audience = names[flow], group(flow.audience)
        edge = left[author] + (right[audience] - left[author]) * ease
        axes.fill_between(across, edge, edge + flow.share, color=colours[author], alpha=0.25, lw=0)
        left[author] += flow.share
        right[audience] += flow.share
    axes.set(xlim=(-0.025, 1.025), ylim=(height, 0))
    axes.set_axis_off()


@chart(340, "The price and the crowd's belief around the post, and how often it was read")
def spread(figure: Figure, story: Story, line: Timeline) -> None:
    upper = figure.add_axes((0.08, 0.42, 0.9, 0.52))
    lower = figure.add_axes((0.08, 0.1, 0.9, 0.22), sharex=upper)
    times = days([each.time for each in story.rounds])
    step = usual_step(days([each.time for each in line.beliefs]))
    start, end = times[0] - 4 * step, times[-1] + 6 * step
    near = {
        name: [point for point in points if start <= days([point.time])[0] <= end]
        for name, points in (("prices", line.prices), ("beliefs", line.beliefs))
    }
    draw_price_and_belief(upper, line.model_copy(update=near))
    lower.bar(times, [each.readings for each in story.rounds], 0.6 * step, color=DESK)
    upper.axvline(times[0] - step / 2, color=FAINT, lw=1, ls=(0, (2, 3)))
    fit_probabilities(upper, percent)
    upper.xaxis.set_visible(False)
    upper.spines["bottom"].set_visible(False)
    value_axis(lower, "{:,.0f}".format, (max(each.readings for each in story.rounds),))
    time_axis(lower)


def authors(every_flow: Sequence[Flow]) -> dict[str, float]:
    """Those that the chart draws, with their shares."""
    shares = _totals((speaker(flow), flow.share) for flow in every_flow)
    return {name: share for name, share in shares.items() if share >= LEAST}


def _totals(shares: Iterable[tuple[str, float]]) -> dict[str, float]:
    """The largest first."""
    totals: dict[str, float] = {}
    for name, share in shares:
        totals[name] = totals.get(name, 0) + share
    return dict(Counter(totals).most_common())


def _stack(sizes: dict[str, float], height: float) -> dict[str, float]:
    """The top of each group, in a column that is centred in the height."""
    top = (height - sum(sizes.values()) - GAP * (len(sizes) - 1)) / 2
    tops = {}
    for name, size in sizes.items():
        tops[name], top = top, top + size + GAP
    return tops
