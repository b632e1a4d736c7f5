"""A what-if: its range over seeds, and its stakeholders."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.figure import Figure

from swarmdesk.core.odds import cents, percent
from swarmdesk.engine.analysis.comparison.outlooks import PairedOutlook
from swarmdesk.engine.analysis.outlook import Outlook
from swarmdesk.engine.config.what_if import Entity, Relation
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
)
from swarmdesk.report.charts.markets import fit_probabilities
from swarmdesk.report.wording import shortened

DRAWN = 12  # the most prominent stakeholders
LONGEST_NAME = 22
EDGES = {"ally": GAIN, "opponent": LOSS}


@chart(320, "The price and the crowd's opinion over time, as a range over the seeds")
def ranges(figure: Figure, outlook: Outlook) -> None:
    axes = figure.add_axes((0.07, 0.11, 0.91, 0.83))
    for name, colour, shade in (("opinion", CROWD, 0.16), ("price", INK, 0.06)):
        bands = {each.time: band for each in outlook.path if (band := getattr(each, name))}
        table = np.array([(band.low, band.median, band.high) for band in bands.values()])
        times, (low, median, high) = days([*bands]), table.reshape(-1, 3).T
        axes.fill_between(times, low, high, color=colour, alpha=shade, lw=0)
        axes.plot(times, median, color=colour, lw=2)
    axes.axhline(outlook.opening_price, color=FAINT, lw=1, ls=(0, (2, 3)))
    fit_probabilities(axes, percent)


@chart(440, "The stakeholders, from those who lean to NO to those who lean to YES, and their ties")
def stakeholders(figure: Figure, entities: Sequence[Entity], relations: Sequence[Relation]) -> None:
    """A row each, so that no two names can overlap. Ties are arcs between the rows."""
    voiced = [entity for entity in entities if entity.stance is not None]
    drawn = sorted(voiced, key=lambda entity: -entity.prominence)[:DRAWN]
    drawn.sort(key=lambda entity: -(entity.stance or 0))
    height = 70 + 32 * len(drawn)
    figure.set_figheight(height / figure.dpi)
    axes = figure.add_axes((0.4, 36 / height, 0.58, 1 - 40 / height))
    axes.hlines(range(len(drawn)), -1.15, 1.15, LINE, lw=0.8, zorder=0)
    places = {entity.name: (entity.stance or 0, row) for row, entity in enumerate(drawn)}
    axes.axvline(0, color=FAINT, lw=1, ls=(0, (2, 3)))
    ties = [each for each in relations if {each.source, each.target} <= places.keys()]
    for tie in ties:
        axes.annotate(
            "",
            places[tie.source],
            places[tie.target],
            arrowprops={
                "arrowstyle": "-",
                "connectionstyle": "arc3,rad=0.25",
                "lw": 1.3,
                "color": EDGES.get(tie.kind, FAINT),
                "alpha": 0.7 if tie.kind in EDGES else 0.22,
            },
        )
    for entity in drawn:
        size = 9 + 9 * (entity.prominence / max(each.prominence for each in drawn)) ** 0.5
        axes.plot(*places[entity.name], "o", color=CROWD, ms=size, mec=PAPER, zorder=4)
        axes.text(
            -0.02,
            places[entity.name][1],
            shortened(entity.name, LONGEST_NAME),
            color=INK,
            ha="right",
            va="center",
            transform=axes.get_yaxis_transform(),
        )
    axes.set(xlim=(-1.15, 1.15), ylim=(len(drawn) - 0.4, -0.7))
    axes.spines["bottom"].set_visible(False)
    axes.set_xticks((-1, 0, 1), ("NO", "Undecided", "YES"))


@chart(280, "Both runs over time")
def both(figure: Figure, outlook: PairedOutlook, name: Literal["price", "opinion"]) -> None:
    axes = figure.add_axes((0.08, 0.13, 0.9, 0.8))
    pairs = {time: pair for time, each in outlook.path.items() if (pair := getattr(each, name))}
    for values, colour in zip(zip(*pairs.values(), strict=True), (CROWD, DESK), strict=True):
        axes.plot(days([*pairs]), values, color=colour, lw=2)
    fit_probabilities(axes, cents if name == "price" else percent)
