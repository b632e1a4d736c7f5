"""Who read what. A post is named by its author, its tick and its place among that author's then,
so that a replay still finds it when the rest of the run has changed."""

from pathlib import Path

import numpy as np

from swarmdesk.core.compiled import Array
from swarmdesk.core.tables import read_table
from swarmdesk.feeds.layout import NOBODY

COLUMNS = ("tick", "agent", "author", "posted", "nth")
READING = np.dtype([(name, np.int32) for name in COLUMNS])
NO_READINGS = np.zeros(0, READING)
MAX_READINGS = 5_000_000


def read_trace(path: Path) -> Array:
    table = read_table(path, COLUMNS)
    trace = np.zeros(len(table), READING)
    for name in COLUMNS:
        trace[name] = table.filled(name, table.numbers(name, 0, 2**31 - 1, whole=True))
    return trace[np.lexsort((trace["agent"], trace["tick"]))]


def record_feeds(tick: int, readers: Array, feeds: Array, cards: Array, names: Array) -> Array:
    rows, places = np.nonzero(feeds != NOBODY)
    readings: Array = names[cards["post"][feeds[rows, places]]]
    readings["tick"], readings["agent"] = tick, readers[rows]
    return readings


def name_posts(posts: Array) -> Array:
    names = np.zeros(len(posts), READING)
    names["author"], names["posted"] = posts["author"], posts["tick"]
    writer = posts["tick"].astype(np.int64) << 32 | posts["author"]
    order = np.argsort(writer, kind="stable")
    names["nth"][order] = np.arange(len(posts)) - np.searchsorted(writer[order], writer[order])
    return names


def replay_feeds(trace: Array, tick: int, cards: Array, names: Array) -> dict[int, list[int]]:
    """By agent, its cards. Posts that this run has not written are passed over."""
    start, stop = np.searchsorted(trace["tick"], [tick, tick + 1])
    shown = names[cards["post"]].tolist()
    card_of = {tuple(name): card for card, (_, _, *name) in enumerate(shown)}
    feeds: dict[int, list[int]] = {}
    for _, agent, *name in trace[start:stop].tolist():
        if tuple(name) in card_of:
            feeds.setdefault(agent, []).append(card_of[tuple(name)])
    return feeds


def as_rows(feeds: dict[int, list[int]], readers: Array, size: int) -> Array:
    rows = np.full((len(readers), size), NOBODY, np.int32)
    for row, reader in zip(rows, readers.tolist(), strict=True):
        feed = feeds.get(reader, [])[:size]
        row[: len(feed)] = feed
    return rows
