"""One market over time."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swarmdesk.core.odds import cents, percent
from swarmdesk.engine.analysis.scoring import Floats
from swarmdesk.report.charts.canvas import (
    CROWD,
    DESK,
    FAINT,
    GAIN,
    INK,
    LOSS,
    PAPER,
    chart,
    days,
    time_axis,
    value_axis,
)
from swarmdesk.report.views.markets import Timeline
from swarmdesk.report.views.runs import TradeLine
from swarmdesk.report.views.story import MarketStory, Reader

SHADE = (0.89, 0.55, 0.13)  # an image cannot follow the theme, so this suits both
MAX_COLUMNS = 600
MAX_MARKS = 200
GAP_STEPS = 4
LETTERS = "ABCDEF"  # of threads, since numbers mark the posts that moved the crowd
BADGE_ROOM = 0.045  # of the chart's width


@chart(310, "The price, with any beliefs, forecasts, trades and main posts")
def timeline(
    figure: Figure,
    line: Timeline,
    trades: Sequence[TradeLine],
    link: Callable[[int | None], str | None],
    story: MarketStory | None = None,
) -> None:
    axes = figure.add_axes((0.07, 0.11, 0.91, 0.77))
    forecasts = [
        (each.time, each.probability) for each in line.decisions if each.probability is not None
    ]
    _trace(axes, days([time for time, _ in forecasts]), [p for _, p in forecasts], DESK, 1.4)
    trades = trades[:: 1 + len(trades) // MAX_MARKS]
    draw_price_and_belief(axes, line)
    for toward_yes, marker, colour in ((True, "^", GAIN), (False, "v", LOSS)):
        if made := [each for each in trades if _toward_yes(each) == toward_yes]:
            paid = [each.price if each.token == "yes" else 1 - each.price for each in made]
            marks = axes.scatter(
                days([each.time for each in made]),
                paid,
                110,
                colour,
                marker=marker,
                edgecolors=PAPER,
                zorder=5,
            )
            marks.set_urls([link(each.decision_id) for each in made])
    if line.market.resolved_at and line.market.payout is not None:
        axes.plot(
            days([line.market.resolved_at]),
            line.market.payout,
            "o",
            color=INK,
            ms=11,
            mfc=PAPER,
            mew=1.8,
            clip_on=False,
            zorder=4,
        )
    fit_probabilities(axes, cents)
    labels = {str(place): each.post.time for place, each in enumerate(line.stories, 1)}
    if story:
        labels |= zip(LETTERS, (each.posts[0].time for each in story.threads), strict=False)
        news = np.unique(days(story.news))
        news = np.clip(news[:: 1 + len(news) // MAX_MARKS], *axes.get_xlim())
        axes.vlines(news, 0, 0.05, FAINT, lw=2.2, transform=axes.get_xaxis_transform())
    _label_times(axes, labels)


@chart(310, "One agent's belief beside the price, with the posts that moved it")
def one_agent(figure: Figure, line: Timeline, reader: Reader) -> None:
    axes = figure.add_axes((0.07, 0.11, 0.91, 0.77))
    _draw_price(axes, line)
    _trace(axes, days([*reader.beliefs]), [*reader.beliefs.values()], CROWD, 1.8)
    times = [each.time for each in reader.nudges]
    axes.plot(days(times), [reader.beliefs[time] for time in times], "o", color=CROWD, ms=8)
    fit_probabilities(axes, percent)
    _label_times(axes, {str(place): time for place, time in enumerate(times, 1)})


@chart(300, "How the crowd's beliefs were spread, tick by tick")
def beliefs(figure: Figure, line: Timeline) -> None:
    axes = figure.add_axes((0.09, 0.13, 0.89, 0.79))
    times = days([point.time for point in line.beliefs])
    half = usual_step(times) / 2
    # An image has even columns, which the ticks of a live run need not be.
    columns = min(MAX_COLUMNS, 1 + round((times[-1] - times[0]) / (2 * half)))
    latest = np.searchsorted(times, np.linspace(times[0], times[-1], columns) + half) - 1
    counts = np.array([point.histogram for point in line.beliefs], float)[latest].T
    shades = np.empty((*counts.shape, 4))
    shades[..., :3], shades[..., 3] = SHADE, 0.9 * np.sqrt(counts / counts.sum(axis=0))
    extent = (times[0] - half, times[-1] + half, 0, 1)
    axes.imshow(shades, extent=extent, origin="lower", aspect="auto", interpolation="none")
    _draw_price(axes, line)
    axes.set(xlim=extent[:2], ylim=(0, 1))
    value_axis(axes, percent, (0, 0.5, 1))
    time_axis(axes)


def draw_price_and_belief(axes: Axes, line: Timeline) -> None:
    times = days([point.time for point in line.beliefs])
    mean, spread = np.array([(each.mean, each.spread) for each in line.beliefs]).reshape(-1, 2).T
    low, high = np.clip([mean - spread, mean + spread], 0, 1)
    axes.fill_between(times, low, high, color=CROWD, alpha=0.14, lw=0)
    axes.plot(times, mean, color=CROWD, zorder=1.5)
    _draw_price(axes, line)


def fit_probabilities(axes: Axes, words: Callable[[float], str]) -> None:
    """A long shot would be a flat line on the whole scale."""
    low, high = axes.get_ylim()
    room = max(0.01, 0.03 * (high - low))
    axes.set_ylim(max(low - room, -0.03 * high), min(high + room, 1 + 0.03 * (1 - low)))
    start, end = axes.get_xlim()
    if axes.dataLim.width == 0:  # matplotlib would give a single moment a span of years
        axes.set_xlim((start + end) / 2 - 2, (start + end) / 2 + 2)
    value_axis(axes, lambda level: words(round(level, 6) + 0.0), most=5)
    time_axis(axes)


def usual_step(times: Floats) -> float:
    steps = np.diff(np.unique(times))
    return float(np.median(steps)) if len(steps) else 1


def _draw_price(axes: Axes, line: Timeline) -> None:
    prices = [point.price for point in line.prices]
    _trace(axes, days([point.time for point in line.prices]), prices, INK, 1.8)


def _trace(axes: Axes, times: Floats, values: Sequence[float], colour: str, width: float) -> None:
    """Dotted across a gap in the record, so that it claims nothing of the time between."""
    gaps = 1 + np.flatnonzero(np.diff(times) > GAP_STEPS * usual_step(times))
    if len(gaps):
        axes.plot(times, values, color=colour, lw=1, ls=(0, (1, 3)), alpha=0.7)
    broken = np.insert(np.array(values, float), gaps, np.nan)
    around = np.isnan(np.pad(broken, 1, constant_values=np.nan))
    alone = np.flatnonzero(around[:-2] & around[2:]).tolist()
    axes.plot(np.insert(times, gaps, np.nan), broken, ".-", color=colour, lw=width, markevery=alone)


def _toward_yes(trade: TradeLine) -> bool:
    return (trade.side == "buy") == (trade.token == "yes")


def _label_times(axes: Axes, times: Mapping[str, str]) -> None:
    """Above the chart, moved apart where they would touch."""
    start, end = axes.get_xlim()
    upright, free_from = axes.get_xaxis_transform(), start
    labels = sorted(times, key=times.__getitem__)
    for number, time in enumerate(days([times[label] for label in labels]), 1):
        moment = min(max(time, start), end)
        room = BADGE_ROOM * (end - start)
        place = min(max(moment, free_from), end - room * (len(labels) - number))
        free_from = place + room
        axes.plot(
            (moment, moment, place),
            (0, 1, 1.045),
            color=FAINT,
            lw=0.8,
            ls=(0, (1, 3)),
            transform=upright,
            clip_on=False,
            scalex=False,
            scaley=False,
        )
        axes.text(place, 1.065, labels[number - 1], color=INK, ha="center", transform=upright)
