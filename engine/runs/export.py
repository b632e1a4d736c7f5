"""A run as CSV files: a pack that backtests, and all that its scores are made of."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from swarmdesk.agents.crowd.layout import ACTIONS
from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import write_table
from swarmdesk.core.times import iso
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.packs.layout import BOOKS
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.writer import needs_books, write_pack
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.feeds import trace
from swarmdesk.feeds.posts import PRICE_AUTHOR, Post
from swarmdesk.market.markets import Market, Resolution, Signal
from swarmdesk.market.money import units
from swarmdesk.market.orders import Fill
from swarmdesk.market.quotes import Quotes
from swarmdesk.memory.journals import LessonFilter, list_lessons

RECEIPT = ".checksums"  # by which an earlier export is told from the user's own files

Table = tuple[Sequence[str], Iterable[Sequence[Any]]]


def export_run(run: str, folder: str | Path) -> list[Path]:
    """Write the run's files into the folder, and return them. An earlier export is replaced."""
    row, folder = reader.find_run(run), Path(folder)
    reader.check_whole(row)
    posts = reader.items(Post, tables.PostRow, row)
    markets = reader.items(Market, tables.MarketRow, row)
    listed = {"", *(market.market_id for market in markets)}  # a post may precede its market
    pack = Pack(
        tuple(markets),
        _prices(row),
        tuple(reader.items(Resolution, tables.ResolutionRow, row)),
        tuple(post for post in posts if _of_the_world(post, row) and post.market_id in listed),
        tuple(reader.items(Signal, tables.SignalRow, row)),
    )
    results = _results(row, [post for post in posts if not _of_the_world(post, row)])
    results |= _crowd(row)
    paths = [folder / f"{name}.csv" for name in ("markets", "prices", "posts", "signals", *results)]
    if needs_books(pack, folder):
        paths.append(folder / BOOKS.file)
    try:
        _check_replaceable(paths, folder / RECEIPT)
        folder.mkdir(parents=True, exist_ok=True)
        for name, (columns, rows) in results.items():
            write_table(folder / f"{name}.csv", columns, rows)
        write_pack(pack, folder)
        (folder / RECEIPT).write_text("".join(f"{_line(path)}\n" for path in paths), "utf-8")
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    return paths


def _prices(run: RunRow) -> Quotes:
    """As the ticks met them: in each, the markets that listed come first."""
    quotes = reader.quotes(run)
    if not run.prices:
        return quotes
    clock = [row.time for row in reader.rows(tables.EquityRow, run, "time")]
    later = np.arange(len(quotes)) != quotes.first_rows()[quotes.market]
    return quotes[np.lexsort((later, np.searchsorted(clock, quotes.time)))]


def _check_replaceable(paths: Sequence[Path], receipt: Path) -> None:
    ours = receipt.read_text("utf-8").splitlines() if receipt.exists() else []
    for path in paths:
        if path.exists() and _line(path) not in ours:
            raise InputError(
                f"The export would overwrite {path}, which is yours or has been edited. "
                "Name a new folder."
            )


def _line(path: Path) -> str:
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}"


def _of_the_world(post: Post, run: RunRow) -> bool:
    """A backtest of the export writes price posts anew, and must not take our crowd for real."""
    if run.world == "simulated":
        return post.author != PRICE_AUTHOR
    return post.origin == "recorded"


def _results(run: RunRow, reactions: Sequence[Post]) -> dict[str, Table]:
    scored = History(run).results
    return {
        "decisions": (
            (
                "decision_id",
                "time",
                "market_id",
                "price",
                "probability",
                "action",
                "stake",
                "scored",
            ),
            (
                (
                    each.decision_id,
                    iso(each.time),
                    each.market_id,
                    each.price,
                    each.probability if each.forecast else None,
                    each.action,
                    units(each.stake),
                    int(each.market_id in scored and each.forecast and not each.warm_up),
                )
                for each in reader.rows(tables.DecisionRow, run)
            ),
        ),
        "fills": (
            (
                "time",
                "market_id",
                "side",
                "token",
                "shares",
                "price",
                "fee",
                "decision_id",
                "maker",
            ),
            (
                (
                    iso(fill.time),
                    fill.market_id,
                    fill.side,
                    fill.token,
                    units(fill.shares),
                    fill.price,
                    units(fill.fee),
                    fill.decision_id,
                    int(fill.maker),
                )
                for fill in reader.items(Fill, tables.FillRow, run)
            ),
        ),
        "equity": (
            ("time", "cash", "equity"),
            (
                (iso(row.time), units(row.cash), units(row.equity))
                for row in reader.rows(tables.EquityRow, run)
            ),
        ),
        "beliefs": (
            ("time", "market_id", "mean", "spread"),
            (
                (iso(row.time), row.market_id, row.mean, row.spread)
                for row in reader.rows(tables.BeliefRow, run)
            ),
        ),
        "lessons": (
            ("known_at", "role", "market_id", "situation", "lesson"),
            (
                (iso(each.known_at), each.role, each.market_id, each.situation, each.lesson)
                for each in reversed(list_lessons(LessonFilter(run_id=run.run_id), None))
            ),
        ),
        "reactions": (
            ("time", "platform", "author", "text", "community", "likes", "market_id"),
            (
                (
                    iso(post.known_at),
                    post.platform,
                    post.author,
                    post.text,
                    post.community,
                    post.likes,
                    post.market_id,
                )
                for post in reactions
            ),
        ),
    }


def _crowd(run: RunRow) -> dict[str, Table]:
    activity = reader.rows(tables.ActivityRow, run)
    columns = ("agent", "type", "market_id", "belief", "confidence", "shares")
    agents = reader.rows(tables.AgentRow, run)
    files: dict[str, Table] = {
        "activity": (
            ("time", *ACTIONS, "trending"),
            (
                (iso(row.time), *(row.actions[name] for name in ACTIONS), " ".join(row.trending))
                for row in activity
            ),
        ),
        "agents": (
            ("time", *columns),
            ((iso(row.time), *(getattr(row, name) for name in columns)) for row in agents),
        ),
    }
    if readings := b"".join(row.readings for row in activity):
        files["trace"] = (trace.COLUMNS, np.frombuffer(readings, trace.READING).tolist())
    return files
