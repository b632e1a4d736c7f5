"""A run as CSV files: a pack that backtests, and all that its scores are made of."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from swarmdesk.agents.crowd.layout import ACTIONS
from swarmdesk.core import files
from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import draft_table
from swarmdesk.core.times import iso
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.threads import read_threads
from swarmdesk.engine.config.recipe import provenance_of
from swarmdesk.engine.packs.layout import BOOKS, POSTS, PROVENANCE
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.writer import draft_pack, needs_books, post_rows
from swarmdesk.engine.runs import feed
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.strategies import kept_for
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.feeds import trace
from swarmdesk.feeds.posts import PRICE_AUTHOR, Post
from swarmdesk.market.markets import Market, Resolution, Signal
from swarmdesk.market.money import units
from swarmdesk.market.orders import Fill
from swarmdesk.market.quotes import Quotes
from swarmdesk.memory.journals import written_by

RECEIPT = ".checksums"  # by which an earlier export is told from the user's own files
STRATEGY = "strategy.py"

Table = tuple[Sequence[str], Iterable[Sequence[Any]]]


def export_run(run: str, folder: str | Path) -> list[Path]:
    """Write the run's files into the folder, and return them. An earlier export is replaced."""
    row, folder = reader.find_run(run), Path(folder)
    reader.check_whole(row)
    pack, strategy = pack_of_run(row), kept_for(row)
    results = {name: table(row) for name, table in RESULTS.items()}
    if not results["trace"][1]:
        del results["trace"]
    source = strategy.source if strategy else ""
    paths = [folder / f"{name}.csv" for name in ("markets", "prices", "posts", "signals", *results)]
    if needs_books(pack, folder):
        paths.append(folder / BOOKS.file)
    if source:
        paths.append(folder / STRATEGY)
    receipt = folder / RECEIPT
    with files.replacing_in(folder) as drafts:
        _check_replaceable(paths, receipt)
        for name, (columns, rows) in results.items():
            draft_table(drafts / f"{name}.csv", columns, rows)
        draft_pack(pack, folder, drafts)
        if source:
            (drafts / STRATEGY).write_text(source, "utf-8", errors="replace")
        stale = not source and _is_ours(folder / STRATEGY, receipt)  # it would pass for this run's
        # The receipt moves in first, and also lists the files that a crash might then leave.
        listed = [*(drafts / path.name for path in paths), *filter(Path.exists, paths)]
        lines = dict.fromkeys(f"{_line(path)}\n" for path in listed)
        (drafts / RECEIPT).write_text("".join(lines), "utf-8")
    if stale:
        (folder / STRATEGY).unlink()
    with suppress(InputError):
        files.write_text(receipt, "".join(list(lines)[: len(paths)]))
    return paths


def pack_of_run(run: RunRow, prices: bool = True) -> Pack:
    posts = reader.items(Post, tables.PostRow, run, aside=False)
    markets = reader.items(Market, tables.MarketRow, run)
    listed = {"", *(market.market_id for market in markets)}  # a post may precede its market
    return Pack(
        tuple(markets),
        _prices(run) if prices else (),
        tuple(reader.items(Resolution, tables.ResolutionRow, run)),
        tuple(post for post in posts if _of_the_world(post, run) and post.market_id in listed),
        tuple(reader.items(Signal, tables.SignalRow, run)),
    )


def _prices(run: RunRow) -> Quotes:
    """As the ticks met them: in each, the markets that listed come first."""
    quotes = reader.quotes(run)
    if not run.prices:
        return quotes
    clock = [row.time for row in reader.rows(tables.EquityRow, run, "time")]
    later = np.arange(len(quotes)) != quotes.first_rows()[quotes.market]
    return quotes[np.lexsort((later, np.searchsorted(clock, quotes.time)))]


def _is_ours(path: Path, receipt: Path) -> bool:
    ours = receipt.read_text("utf-8").splitlines() if receipt.exists() else []
    return path.is_file() and _line(path) in ours


def _check_replaceable(paths: Sequence[Path], receipt: Path) -> None:
    for path in paths:
        if path.exists() and not _is_ours(path, receipt):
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


def _decisions(run: RunRow) -> Table:
    scored = History(run).results
    columns = ("decision_id", "time", "market_id", "price", "probability", "action", "stake")
    return (*columns, "scored"), (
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
    )


def _fills(run: RunRow) -> Table:
    columns = ("time", "market_id", "side", "token", "shares", "price", "fee")
    return (*columns, "decision_id", "maker"), (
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
    )


def _equity(run: RunRow) -> Table:
    rows = reader.rows(tables.EquityRow, run)
    return ("time", "cash", "equity"), (
        (iso(row.time), units(row.cash), units(row.equity)) for row in rows
    )


def _beliefs(run: RunRow) -> Table:
    rows = reader.rows(tables.BeliefRow, run)
    return ("time", "market_id", "mean", "spread"), (
        (iso(row.time), row.market_id, row.mean, row.spread) for row in rows
    )


def _lessons(run: RunRow) -> Table:
    return ("known_at", "role", "market_id", "situation", "lesson"), (
        (iso(each.known_at), each.role, each.market_id, each.situation, each.lesson)
        for each in written_by(run.run_id)
    )


def _reactions(run: RunRow) -> Table:
    posts = reader.items(Post, tables.PostRow, run, aside=False)
    return POSTS.columns, post_rows(post for post in posts if not _of_the_world(post, run))


def _threads(run: RunRow) -> Table:
    threads = read_threads(run)
    return feed.COLUMNS, feed.as_rows(threads.with_parents(threads.posts))


def _activity(run: RunRow) -> Table:
    return ("time", *ACTIONS, "trending"), (
        (iso(row.time), *(row.actions[name] for name in ACTIONS), " ".join(row.trending))
        for row in reader.rows(tables.ActivityRow, run)
    )


def _agents(run: RunRow) -> Table:
    columns = ("agent", "type", "market_id", "belief", "confidence", "shares", "moved_by", "moved")
    return ("time", *columns), (
        (iso(row.time), *(getattr(row, name) for name in columns))
        for row in reader.rows(tables.AgentRow, run)
    )


def _trace(run: RunRow) -> Table:
    readings = b"".join(row.readings for row in reader.rows(tables.ActivityRow, run))
    return trace.COLUMNS, np.frombuffer(readings, trace.READING).tolist()


def _provenance(run: RunRow) -> Table:
    if run.world == "simulated":
        note = f"It was exported from the scenario {Path(run.source).name}, seed {run.seed}."
        return PROVENANCE.columns, [("simulated", note)]
    stated = provenance_of(run.world, run.source, run.recipe)
    return PROVENANCE.columns, [(stated.origin, stated.note)] if stated else []


RESULTS: dict[str, Callable[[RunRow], Table]] = {
    "decisions": _decisions,
    "fills": _fills,
    "equity": _equity,
    "beliefs": _beliefs,
    "lessons": _lessons,
    "reactions": _reactions,
    "threads": _threads,
    "activity": _activity,
    "agents": _agents,
    "trace": _trace,
    "provenance": _provenance,
}
