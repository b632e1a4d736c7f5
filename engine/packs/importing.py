"""Adds the files that people bring to a pack: all of them, or nothing."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress, silent
from swarmdesk.core.times import Time
from swarmdesk.engine.config.arguments import optional_time
from swarmdesk.engine.packs.extend import draft_additions, joined, what_is_new
from swarmdesk.engine.packs.imported import Imported, account
from swarmdesk.engine.packs.layout import MARKETS, PRICES, TABLES, TRADES
from swarmdesk.engine.packs.locking import changing
from swarmdesk.engine.packs.new_posts import draft_posts
from swarmdesk.engine.packs.new_trades import draft_trades
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.prices import read_quotes
from swarmdesk.engine.packs.reader import (
    PLATFORMS,
    read_parts,
)
from swarmdesk.engine.packs.saved import sources
from swarmdesk.engine.packs.saved.catalogue import Catalogue
from swarmdesk.engine.packs.saved.markets import read_saved_markets
from swarmdesk.engine.packs.saved.posts import platform_of
from swarmdesk.engine.packs.saved.prices import read_saved_prices
from swarmdesk.engine.packs.saved.sheet import Choices, Sheet, check_choices
from swarmdesk.engine.packs.saved.sources import Kind
from swarmdesk.engine.packs.saved.trades import read_saved_trades
from swarmdesk.feeds.importers.dumps import is_dump, read_dump
from swarmdesk.feeds.importers.pseudonyms import Pseudonyms
from swarmdesk.feeds.posts import Post
from swarmdesk.market.quotes import MISSING, Quotes

LONGEST_POST = 100_000  # characters; Reddit allows 40,000

Tables = dict[Kind, list[Sheet]]


def import_files(
    files: Sequence[str | Path],
    out: str | Path,
    *,
    match: Sequence[str] = (),
    communities: Sequence[str] = (),
    start: str | datetime | None = None,
    until: str | datetime | None = None,
    market: str | None = None,
    platform: str | None = None,
    keep_names: bool = False,
    keep_likes: bool = False,
    skip_bad_lines: bool = False,
    question: str | None = None,
    winner: str | None = None,
    resolved_at: str | datetime | None = None,
    progress: Progress | None = None,
    columns: Mapping[str, str] | None = None,
    timezone: str | None = None,
) -> Imported:
    """Add tables of posts, markets, prices or trades, charts and dumps to a pack, or start one.

    `columns` gives their name for any of ours, and `timezone` the zone of times that name none.
    """
    folder, result = Path(out), Imported(str(out))
    choices = Choices.of(columns, timezone, dict.fromkeys(sources.COLUMNS))
    dumps, tables = _identify(map(Path, files), folder, choices)
    if platform is not None and platform.casefold() not in PLATFORMS:
        raise InputError(f"--platform is twitter, reddit or news, not {platform!r}.")
    if (winner is None) != (resolved_at is None) and (winner or not tables["markets"]):
        raise InputError("--winner and --resolved-at go together: an outcome needs its time.")
    if not tables["a chart"] and (winner or (question and not tables["prices"] + tables["trades"])):
        raise InputError("--question and --winner describe a chart download, and no file is one.")
    ended = optional_time(resolved_at, "--resolved-at")
    wanted = _sieve(
        match, communities, optional_time(start, "--from"), optional_time(until, "--until")
    )
    places = [_platform(sheet, platform) for sheet in tables["posts"]]

    def read_posts(ids: Collection[str]) -> Iterator[Post]:
        for path in dumps:
            yield from read_dump(path, result.skipped, skip_bad_lines, _meter(path, progress))
        for sheet, place in zip(tables["posts"], places, strict=True):
            yield from sources.posts_in(sheet, ids, place, keep_likes, result.skipped)

    def kept_posts(ids: Collection[str]) -> Iterator[Post]:
        pseudonyms = Pseudonyms()
        for post in read_posts(ids):
            if len(post.text) > LONGEST_POST:
                result.skipped[f"posts over {LONGEST_POST:,} characters"] += 1
            elif not wanted(post):
                result.skipped["posts outside the filters"] += 1
            else:
                post = replace(post, market_id=post.market_id or market) if market else post
                yield post if keep_names else pseudonyms.disguise(post)

    with changing(folder) as drafts:
        old = read_parts(folder, posts=False)
        parts = [sources.chart_in(sheet, question, winner, ended) for sheet in tables["a chart"]]
        parts += [read_saved_markets(sheet, ended) for sheet in tables["markets"]]
        listed = {each.market_id: each for part in (*parts, old) for each in part.markets}
        catalogue = Catalogue(listed, market, question)
        parts += [Pack((), read_saved_prices(sheet, catalogue)) for sheet in tables["prices"]]
        if tables["trades"]:
            trades = (read_saved_trades(e, catalogue, result.skipped) for e in tables["trades"])
            draft_trades(folder, drafts, set(listed), trades, result)
        signals = (
            each for sheet in tables["signals"] for each in sources.signals_in(sheet, listed)
        )
        found = joined(*parts, Pack(tuple(catalogue.new), (), signals=tuple(signals)))
        if market and market not in listed:
            raise InputError(f"--market {market!r} is not in {folder / MARKETS.file}.")
        new = what_is_new(old, found)
        volumes = Quotes.of(new.quotes).volume
        if volumes is None or (volumes == MISSING).all():
            draft_additions(folder, drafts, new, tails=True)
        else:
            draft_additions(folder, drafts, new)
            _check_volumes(folder, drafts, joined(old, new), listed)
        draft_posts(folder, drafts, kept_posts(listed), listed, result)
    _say_how_read(result, tables, places)
    account(result, old, found, new, traded=TRADES.find(folder) is not None)
    if new.markets and not question and tables["a chart"]:
        result.notes.append(
            f"A chart has no questions, so one reads {new.markets[0].question!r}. Posts are "
            'matched by them: edit markets.csv, or import with --question "Will {} win?".'
        )
    if not keep_likes and any("likes" in sheet.taken for sheet in tables["posts"]):
        result.notes.append(
            "Likes were left out. If they date from each post's time, give --keep-likes."
        )
    return result


def _identify(paths: Iterable[Path], folder: Path, choices: Choices) -> tuple[list[Path], Tables]:
    dumps, tables = [], defaultdict(list)
    own = [name for each in TABLES for name in (each.file, each.parquet)]
    for path in paths:
        if path.resolve().parent == folder.resolve() and path.name in own:
            raise InputError(f"{path} is the pack's own file. Name another folder with --out.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file. Name the files to import, one by one.")
        if is_dump(path):
            dumps.append(path)
        else:
            kind, sheet = sources.identify(path, choices)
            tables[kind].append(sheet)
    check_choices(choices, [sheet for sheets in tables.values() for sheet in sheets])
    return dumps, tables


def _platform(sheet: Sheet, given: str | None) -> str:
    """Of the rows that name none."""
    found = PLATFORMS[given.casefold()] if given else platform_of(sheet)
    if not found and "platform" not in sheet.taken:
        raise InputError(
            f"{sheet.path} has no platform column. Give --platform twitter, reddit or news."
        )
    return found


def _say_how_read(result: Imported, tables: Tables, places: Sequence[str]) -> None:
    for kind, sheets in tables.items():
        for at, sheet in enumerate(sheets):
            origin = kind == "posts" and "platform" not in sheet.taken and f" from {places[at]}"
            result.columns.append(sheet.read_as(f"{kind}{origin or ''}"))
            result.notes += sheet.notes


def _check_volumes(folder: Path, drafts: Path, pack: Pack, ids: Collection[str]) -> None:
    """New rows have decimal points. Beside decimal commas, a volume of 1.234 has two meanings."""
    with suppress(InputError):
        meant, read = Quotes.of(pack.quotes).in_order(), read_quotes(drafts / PRICES.file, ids)
        if np.array_equal(np.asarray(meant.volume), np.asarray(read.volume)):
            return
    raise InputError(
        f"Beside the new ones, the volumes in {folder / PRICES.file} would be ambiguous. Save it "
        "with commas between its cells and decimal points, and import again."
    )


def _sieve(
    match: Sequence[str], communities: Sequence[str], start: Time | None, until: Time | None
) -> Callable[[Post], bool]:
    if start is not None and until is not None and start > until:
        raise InputError("--from is after --until.")
    words = re.compile(
        "|".join(rf"(?<!\w){re.escape(each)}(?!\w)" for each in match), re.IGNORECASE
    )
    places = {name.casefold().removeprefix("/").removeprefix("r/") for name in communities}
    return lambda post: (
        (start is None or post.known_at >= start)
        and (until is None or post.known_at <= until)
        and (not places or post.community.casefold() in places)
        and words.search(post.text) is not None
    )


def _meter(path: Path, progress: Progress | None) -> Callable[[int], None]:
    report = progress or silent
    stage, size = f"Reading {path.name} (MB)", path.stat().st_size
    return lambda done: report(stage, done >> 20, max(1, size >> 20))
