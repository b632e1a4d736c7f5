"""What each of the files that a user brings holds, told from its columns."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from swarmdesk.core.array_rows import MAX_FILE_BYTES
from swarmdesk.core.columns import Table
from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import column_key, read_table
from swarmdesk.core.times import DAY, Time
from swarmdesk.engine.packs.charts import read_chart
from swarmdesk.engine.packs.layout import PRICES, SIGNALS, TRADES
from swarmdesk.engine.packs.markets import known_ids
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.reader import platforms, signals_of
from swarmdesk.engine.packs.saved import markets, posts, roles, rows
from swarmdesk.engine.packs.saved.prices import take_prices
from swarmdesk.engine.packs.saved.roles import Role, filled, numbers_in, parsed
from swarmdesk.engine.packs.saved.sheet import SAMPLE, Choices, Sheet, listed, open_sheet
from swarmdesk.engine.packs.saved.trades import take_trades
from swarmdesk.feeds.importers import reddit, x
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Signal

Kind = Literal["posts", "a chart", "markets", "prices", "trades", "signals"]

COLUMNS = (
    *posts.COLUMNS,
    *markets.COLUMNS,
    *PRICES.columns,
    *TRADES.columns,
    *SIGNALS.columns,
    *rows.LABELS,
    "dollars",
    "transaction",
)
CHART_TIME = "Timestamp (UTC)"  # beside it, Polymarket's date has its month first, and no seconds
NOT_OUTCOMES = {"bid", "ask", "spread", "sentiment", "positive"}


def identify(path: Path, choices: Choices) -> tuple[Kind, Sheet]:
    opened = open_sheet(path, choices, SAMPLE, MAX_FILE_BYTES)
    for kind, fits in _TESTS:
        if fits(sheet := opened.afresh()):
            return kind, sheet
    raise InputError(
        f"{path} is not a file that can be imported. Its columns are {listed(opened.names)}. Posts "
        "need time and text; prices need market_id, time and price; trades also need shares and "
        "side; markets need market_id and question. Say which is which with --column OURS=THEIRS."
    )


def chart_in(
    sheet: Sheet, question: str | None, winner: str | None, resolved_at: Time | None
) -> Pack:
    table = read_table(sheet.path, list(sheet.taken.values()), _outcomes(sheet))
    times = table.filled(sheet.taken["time"], sheet.times(table, "time"))
    # A column without a number holds someone's notes, or nothing.
    outcomes = [name for name in _outcomes(sheet) if numbers_in(filled(table.cells[name])[:SAMPLE])]
    sheet.taken |= {f"price {at}": name for at, name in enumerate(outcomes, 1)}
    return read_chart(table, times, outcomes, question, winner, resolved_at)


def signals_in(sheet: Sheet, ids: Collection[str]) -> list[Signal]:
    table = _all_rows(sheet)
    return signals_of(_under_our_names(sheet, table), sheet.times(table, "time"), ids)


def posts_in(
    sheet: Sheet, ids: Collection[str], platform: str, keep_likes: bool, skipped: Counter[str]
) -> Iterator[Post]:
    table = _all_rows(sheet)
    saved = posts.posts_of(sheet, table, platform, likes=keep_likes)
    ours = _under_our_names(sheet, table)
    ours.cells["platform"] = [each.platform or ("" if each.text else "news") for each in saved]
    if not any((each.time or 0) % DAY for each in saved):
        sheet.note("Its posts have no time of day, so each is known from the midnight before it.")
    known_ids(ours, [each.market_id for each in saved], ids)
    for index, (row, place) in enumerate(zip(saved, platforms(ours), strict=True)):
        if not row.text:
            skipped[reddit.EMPTY if place == "reddit" else x.EMPTY] += 1
        elif row.time is None:
            raise ours.error(index, "time", "A value is needed, and there is none.")
        elif row.undated_edit:
            skipped[reddit.UNDATED_EDIT] += 1
        else:
            likes = row.likes or 0
            yield Post(row.time, place, row.author, row.text, row.community, likes, row.market_id)


def _all_rows(sheet: Sheet) -> Table:
    return read_table(sheet.path, list(dict.fromkeys(sheet.taken.values())))


def _under_our_names(sheet: Sheet, table: Table) -> Table:
    cells = {ours: table.cells[theirs] for ours, theirs in sheet.taken.items()}
    return replace(table, cells=cells, names=sheet.taken)


def _outcomes(sheet: Sheet) -> list[str]:
    keys = set(map(column_key, sheet.names))
    times = sheet.candidates(roles.QUOTED)
    spare = (name for name in sheet.names if name not in (*times, *sheet.taken.values()))
    return [name for name in spare if column_key(name) != "no" or "yes" not in keys]


def _is_polymarkets_chart(sheet: Sheet) -> bool:
    named = [name for name in sheet.names if column_key(name) == column_key(CHART_TIME)]
    if not named or any(sheet.candidates(role) for role in (roles.MARKET, roles.TEXT, roles.SIDE)):
        return False
    sheet.taken["time"] = named[0]
    return True


def _is_a_chart(sheet: Sheet) -> bool:
    """Anyone's table with a column for each outcome: all of them prices, and nothing else."""
    columns = (
        [sheet.sample(name) for name in _outcomes(sheet)] if sheet.take_time(roles.QUOTED) else []
    )
    values = numbers_in([cell for column in columns for cell in column])
    if any(NOT_OUTCOMES.intersection(parsed(name).words) for name in _outcomes(sheet)):
        return False
    priced = len(values) == sum(map(len, columns)) and all(0 <= each <= 1 for each in values)
    return priced and len(columns) > 1 and any(0 < each < 1 for each in values)


def _holds_signals(sheet: Sheet) -> bool:
    named = all(sheet.take(ours, Role(ours)) for ours in ("market_id", "name", "probability"))
    return named and bool(sheet.take_time(roles.QUOTED))


def _holds_trades(sheet: Sheet) -> bool:
    """Posts may be labelled buy and sell."""
    whole = {"side", "price", "shares"}
    return take_trades(sheet) and (sheet.taken.keys() >= whole or not _holds_texts(sheet.afresh()))


def _holds_prices(sheet: Sheet) -> bool:
    """A post may have a price beside it, and a chart may have a column of that name."""
    if not take_prices(sheet):
        return False
    named = bool(sheet.taken.keys() & {"market_id", "question", "slug"})
    as_a_pack = all(ours == column_key(sheet.taken.get(ours, "")) for ours in ("time", "price"))
    return (as_a_pack and named) or not (
        _holds_texts(sheet.afresh()) or _lists_outcomes(sheet.afresh())
    )


def _lists_outcomes(sheet: Sheet) -> bool:
    """A list of ended markets may have each one's last price, and the time of its download."""
    if not markets.take_markets(sheet) or sheet.taken.keys().isdisjoint({"outcome", "payouts"}):
        return False
    ids = sheet.sample(sheet.taken["market_id"])
    return len(set(ids)) == len(ids)


def _holds_texts(sheet: Sheet) -> bool:
    """A title or a description may be a market's."""
    about = (*sheet.candidates(roles.SUMMARY), *sheet.candidates(roles.DESCRIPTION))
    return (
        _holds_posts(sheet)
        and "title" not in parsed(sheet.taken["text"]).words
        and sheet.taken["text"] not in about
    )


def _holds_posts(sheet: Sheet) -> bool:
    posts.take_posts(sheet)
    return sheet.taken.keys() >= {"text", "time"}


def _holds_markets(sheet: Sheet) -> bool:
    return markets.take_markets(sheet) and not _holds_texts(sheet.afresh())


_TESTS: tuple[tuple[Kind, Callable[[Sheet], bool]], ...] = (
    ("a chart", _is_polymarkets_chart),
    ("signals", _holds_signals),
    ("trades", _holds_trades),
    ("prices", _holds_prices),
    ("markets", _holds_markets),
    ("posts", _holds_posts),
    ("a chart", _is_a_chart),
)
