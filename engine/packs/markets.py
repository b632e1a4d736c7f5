"""A pack's markets.csv: what was listed, and how each market ended."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from swarmdesk.core.cells import shown
from swarmdesk.core.columns import Table
from swarmdesk.core.tables import read_table
from swarmdesk.engine.packs.layout import MARKETS
from swarmdesk.engine.packs.pack import Closing
from swarmdesk.market.markets import VOID_PAYOUT, Market, Resolution
from swarmdesk.market.money import micros

YES_OR_NO = {"yes": 1, "no": 0, "true": 1, "false": 0}
VOID = "void"
DETAILS = ("description", "category", "event_id")
MAX_EXPONENT = 4


def read_markets(path: Path) -> tuple[list[Market], list[Resolution], list[Closing]]:
    return markets_of(read_table(path, MARKETS.required, MARKETS.optional))


def markets_of(table: Table) -> tuple[list[Market], list[Resolution], list[Closing]]:
    ids, seen = table.texts("market_id"), dict[str, int]()
    for index, market_id in enumerate(ids):
        if (first := seen.setdefault(market_id, index)) != index:
            cause = f"{shown(market_id)} is a duplicate: row {table.lines[first]} has it too."
            raise table.error(index, "market_id", cause)
    endings = _endings(table)
    markets = map(
        Market,
        ids,
        table.texts("question"),
        *(table.cells[column] for column in DETAILS),
        table.times("closes_at"),
        [None if rate is None else float(rate) for rate in table.numbers("fee_rate", 0, 1)],
        [int(power or 1) for power in table.numbers("fee_exponent", 1, MAX_EXPONENT, whole=True)],
        _exclusive(table),
        table.cells["venue"],
    )
    return list(markets), *endings


def known_ids(table: Table, named: Sequence[str], ids: Collection[str]) -> Sequence[str]:
    for index, market_id in enumerate(named):
        if market_id and market_id not in ids:
            raise table.error(index, "market_id", f"{shown(market_id)} is not in markets.csv.")
    return named


def _endings(table: Table) -> tuple[list[Resolution], list[Closing]]:
    rows = zip(
        table.cells["market_id"],
        table.times("closed_at"),
        table.times("resolved_at"),
        table.numbers("outcome", 0, 1, words=YES_OR_NO | {VOID: 0}),
        strict=True,
    )
    resolutions, unresolved = [], []
    for index, (market_id, closed_at, time, payout) in enumerate(rows):
        if time is not None and payout is not None:
            if closed_at is not None and closed_at > time:
                cause = "Trading cannot stop after resolved_at. A planned date goes in closes_at."
                raise table.error(index, "closed_at", cause)
            resolution = Resolution(market_id, time, micros(payout), closed_at=closed_at)
            if table.cells["outcome"][index].casefold() == VOID:
                resolution = replace(resolution, payout=VOID_PAYOUT, void=True)
            resolutions.append(resolution)
        elif payout is not None:
            raise table.error(index, "resolved_at", "An outcome needs the time it became known.")
        elif time is not None:
            cause = (
                "A market with a resolved_at needs an outcome: yes, no, void or a payout such "
                "as 0.5."
            )
            raise table.error(index, "outcome", cause)
        elif closed_at is not None:
            unresolved.append(Closing(market_id, closed_at))
    return resolutions, unresolved


def _exclusive(table: Table) -> list[bool]:
    flags = [bool(flag) for flag in table.numbers("exclusive", 0, 1, whole=True, words=YES_OR_NO)]
    seen: dict[str, int] = {}
    for index, (event_id, flag) in enumerate(zip(table.cells["event_id"], flags, strict=True)):
        if flag and not event_id:
            raise table.error(index, "exclusive", "An exclusive market needs an event_id.")
        if event_id and flags[first := seen.setdefault(event_id, index)] != flag:
            cause = f"It differs from row {table.lines[first]}, which is of the same event."
            raise table.error(index, "exclusive", cause)
    return flags
