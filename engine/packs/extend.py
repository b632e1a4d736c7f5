"""Adds to a pack. What it already says stands: only new rows and missing endings go in."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import polars as pl

from swarmdesk.core.table_edits import appendable, extend_table
from swarmdesk.engine.packs.layout import MARKETS, PRICES, Layout
from swarmdesk.engine.packs.locking import tail_draft
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.reader import in_order
from swarmdesk.engine.packs.series import chained, moments, sort_in_place, without_repeats
from swarmdesk.engine.packs.writer import endings, rows_of
from swarmdesk.market.quotes import Quotes


def what_is_new(old: Pack, found: Pack) -> Pack:
    """Its endings may be those of markets in `old`."""
    listed = {market.market_id for market in old.markets}
    # An event is exclusive throughout or not at all, so the first word on it holds.
    exclusive = {market.event: market.exclusive for market in old.markets}
    markets = {
        market.market_id: replace(
            market, exclusive=exclusive.setdefault(market.event, market.exclusive)
        )
        for market in found.markets
        if market.market_id not in listed
    }
    resolved, closed = {end.market_id for end in old.resolutions}, old.closings()
    resolutions = {}
    for end in found.resolutions:
        if end.market_id in closed:
            closed_at = closed[end.market_id]
            end = replace(end, known_at=max(end.known_at, closed_at), closed_at=closed_at)
        resolutions[end.market_id] = end
    ended = resolved | closed.keys() | resolutions.keys()
    said = {(each.market_id, each.known_at, each.name) for each in old.signals}
    signals = {(each.market_id, each.known_at, each.name): each for each in found.signals}
    return in_order(
        Pack(
            tuple(markets.values()),
            _new_quotes(old, found),
            tuple(end for end in resolutions.values() if end.market_id not in resolved),
            (),
            tuple(signal for key, signal in signals.items() if key not in said),
            tuple(each for each in found.unresolved if each.market_id not in ended),
        )
    )


def _new_quotes(old: Pack, found: Pack) -> Quotes:
    """Those of a market and second that the pack has no quote for."""
    both, had = chained([old.quotes, found.quotes]), len(old.quotes)
    keys = pl.Series(moments(both))  # NumPy's isin takes seconds for millions
    new = both[had:][~keys[had:].is_in(keys[:had].implode()).to_numpy()]
    sort_in_place(new)
    return without_repeats(new)


def joined(*packs: Pack) -> Pack:
    """In the order given."""
    return Pack(
        tuple(chain(*(pack.markets for pack in packs))),
        chained(pack.quotes for pack in packs),
        tuple(chain(*(pack.resolutions for pack in packs))),
        tuple(chain(*(pack.posts for pack in packs))),
        tuple(chain(*(pack.signals for pack in packs))),
        tuple(chain(*(pack.unresolved for pack in packs))),
    )


def draft_additions(folder: Path, drafts: Path, new: Pack, *, tails: bool = False) -> None:
    """A file that gains nothing is left as it is. Without `tails`, every draft is a whole file."""
    for layout, rows in rows_of(new).items():
        edits = endings(new) if layout == MARKETS else None
        first = next(rows, None)
        begun = layout == PRICES and new.markets and not layout.find(folder)
        if first and tails and layout != MARKETS:
            draft_rows(folder, drafts, layout, chain([first], rows))
        elif first or edits or begun:
            added = chain([first], rows) if first else ()
            path, draft = layout.writable(folder), drafts / layout.file
            extend_table(path, draft, layout.required, layout.columns, added, edits)


def draft_rows(
    folder: Path, drafts: Path, layout: Layout, rows: Iterable[Sequence[object]]
) -> None:
    """As a tail where the file allows it, so that its old rows cost nothing."""
    path = layout.writable(folder)
    tail = appendable(path, layout.required, layout.columns)
    draft = tail_draft(drafts, path) if tail else drafts / layout.file
    extend_table(path, draft, layout.required, layout.columns, rows, rows_only=tail)
