"""What an import added to a pack, and what its user should know."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from swarmdesk.engine.packs.extend import joined
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.saved.sheet import ColumnsRead
from swarmdesk.engine.packs.series import chained, moments

MANY_POSTS = 100_000


@dataclass
class Imported:
    """What an import added to a pack, and what it skipped."""

    pack: str
    markets: int = 0  # the counts are of what the pack gained
    prices: int = 0
    outcomes: int = 0
    posts: int = 0
    signals: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    notes: list[str] = field(default_factory=list)
    trades: int = 0
    columns: list[ColumnsRead] = field(default_factory=list)  # for each table


def account(result: Imported, old: Pack, found: Pack, new: Pack, traded: bool) -> None:
    result.markets, result.prices = len(new.markets), len(new.quotes)
    result.outcomes, result.signals = len(new.resolutions), len(new.signals)
    for name in ("quotes", "signals"):
        if repeats := len(getattr(found, name)) - len(getattr(new, name)):
            result.skipped[f"{name.replace('quotes', 'prices')} that the pack already has"] = (
                repeats
            )
    pack = joined(old, new)
    if differing := _differing(pack, found):
        result.notes.append(
            f"{differing:,} prices differ from the pack's for the same market and time, and the "
            "pack's stand. Charts of different events each need their own --question."
        )
    payouts = {end.market_id: end.payout for end in pack.resolutions}
    if any(payouts[end.market_id] != end.payout for end in found.resolutions):
        result.notes.append(
            "The pack has other outcomes, which stand. Edit markets.csv to change them."
        )
    if not pack.quotes and not traded:
        result.notes.append(
            "The pack has no prices yet: import a chart, or run `fetch polymarket`."
        )
    elif new.markets and not pack.resolutions:
        result.notes.append(
            "No market has an outcome, so a backtest has nothing to score. Fill in outcome and "
            "resolved_at in markets.csv, or import a chart with --winner and --resolved-at."
        )
    if result.posts > MANY_POSTS:
        result.notes.append(
            "A backtest holds every post in memory, and embeds each that names no market. "
            "--match and --community make a smaller pack."
        )


def _differing(pack: Pack, found: Pack) -> int:
    """How many of the prices found are not among the pack's for their market and second."""
    if not found.quotes:
        return 0
    both, had = chained([pack.quotes, found.quotes]), len(pack.quotes)
    rows = pl.DataFrame({"moment": moments(both), "price": both.price})
    return len(rows[had:].join(rows[:had], on=rows.columns, how="anti"))
