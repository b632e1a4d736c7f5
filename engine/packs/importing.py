"""Adds the files that people bring to a pack: all of them, or nothing."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

import numpy as np

from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress, silent
from swarmdesk.core.tables import column_key, header_candidates
from swarmdesk.core.times import Time
from swarmdesk.engine.config.arguments import optional_time
from swarmdesk.engine.packs import charts
from swarmdesk.engine.packs.extend import draft_additions, joined, what_is_new
from swarmdesk.engine.packs.imported import Imported, account
from swarmdesk.engine.packs.layout import MARKETS, POSTS, PRICES, SIGNALS
from swarmdesk.engine.packs.locking import changing
from swarmdesk.engine.packs.markets import read_markets
from swarmdesk.engine.packs.new_posts import draft_posts
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.plain_posts import post_columns, read_plain_posts
from swarmdesk.engine.packs.prices import read_quotes
from swarmdesk.engine.packs.reader import (
    PLATFORMS,
    read_parts,
    read_signals,
)
from swarmdesk.feeds.importers.dumps import is_dump, read_dump
from swarmdesk.feeds.importers.pseudonyms import Pseudonyms
from swarmdesk.feeds.posts import Post
from swarmdesk.market.quotes import MISSING, Quotes

Kind = Literal["dump", "posts", "chart", "markets", "prices", "signals"]

LONGEST_POST = 100_000  # characters; Reddit allows 40,000
_TABLES: dict[Kind, Sequence[str]] = {
    "chart": (charts.TIME,),
    "signals": SIGNALS.required,
    "prices": PRICES.required,
    "markets": MARKETS.required,
}


@dataclass(frozen=True)
class _Source:
    path: Path
    kind: Kind
    columns: dict[str, str] = field(default_factory=dict)  # of posts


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
) -> Imported:
    """Add chart downloads, Reddit dumps, X pages and CSV files to a pack, or start one."""
    folder, result = Path(out), Imported(str(out))
    report = progress or silent
    sources = [_identify(Path(file), folder) for file in files]
    if platform is not None and platform.casefold() not in PLATFORMS:
        raise InputError(f"--platform is twitter, reddit or news, not {platform!r}.")
    if (winner is None) != (resolved_at is None):
        raise InputError("--winner and --resolved-at go together: an outcome needs its time.")
    if (question or winner) and all(source.kind != "chart" for source in sources):
        raise InputError("--question and --winner describe a chart download, and no file is one.")
    ended = optional_time(resolved_at, "--resolved-at")
    wanted = _sieve(
        match, communities, optional_time(start, "--from"), optional_time(until, "--until")
    )

    def posts(ids: Collection[str]) -> Iterator[Post]:
        pseudonyms, usual = Pseudonyms(), PLATFORMS.get((platform or "").casefold())
        for source in sources:
            read: Iterable[Post] = ()
            if source.kind == "dump":
                read = read_dump(
                    source.path, result.skipped, skip_bad_lines, _meter(source.path, report)
                )
            elif source.kind == "posts":
                read = read_plain_posts(
                    source.path, source.columns, ids, usual, keep_likes, result.skipped
                )
            for post in read:
                if len(post.text) > LONGEST_POST:
                    result.skipped[f"posts over {LONGEST_POST:,} characters"] += 1
                elif not wanted(post):
                    result.skipped["posts outside the filters"] += 1
                else:
                    post = replace(post, market_id=post.market_id or market) if market else post
                    yield post if keep_names else pseudonyms.disguise(post)

    with changing(folder) as drafts:
        old = read_parts(folder, posts=False)
        found = _tables(sources, old, lambda path: charts.read_chart(path, question, winner, ended))
        new = what_is_new(old, found)
        ids = {each.market_id for each in old.markets + new.markets}
        if market and market not in ids:
            raise InputError(f"--market {market!r} is not in {folder / MARKETS.file}.")
        volumes = Quotes.of(new.quotes).volume
        if volumes is None or (volumes == MISSING).all():
            draft_additions(folder, drafts, new, tails=True)
        else:
            draft_additions(folder, drafts, new)
            _check_volumes(folder, drafts, joined(old, new), ids)
        draft_posts(folder, drafts, posts(ids), ids, result)
    account(result, old, found, new)
    if new.markets and not question and any(source.kind == "chart" for source in sources):
        result.notes.append(
            f"A chart has no questions, so one reads {new.markets[0].question!r}. Posts are "
            'matched by them: edit markets.csv, or import with --question "Will {} win?".'
        )
    if not keep_likes and any("likes" in source.columns for source in sources):
        result.notes.append(
            "Likes were left out. If they date from each post's time, give --keep-likes."
        )
    return result


def _identify(path: Path, folder: Path) -> _Source:
    if path.resolve().parent == folder.resolve() and path.name in (
        name for each in (MARKETS, PRICES, POSTS, SIGNALS) for name in (each.file, each.parquet)
    ):
        raise InputError(f"{path} is the pack's own file. Name another folder with --out.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file. Name the files to import, one by one.")
    if is_dump(path):
        return _Source(path, "dump")
    for header in header_candidates(path):
        keys, columns = set(map(column_key, header)), post_columns(header)
        for kind, required in _TABLES.items():
            if keys.issuperset(map(column_key, required)):
                return _Source(path, kind)
        if "text" in columns and "time" in columns:
            return _Source(path, "posts", columns)
    raise InputError(
        f"{path} is not a file that can be imported. Posts need the columns time and text; prices "
        "need market_id, time and price; markets need market_id and question; a Polymarket chart "
        f"has {charts.TIME}; a Reddit or X dump has a JSON object on each line."
    )


def _tables(sources: Sequence[_Source], old: Pack, read_chart: Callable[[Path], Pack]) -> Pack:
    parts = [read_chart(source.path) for source in sources if source.kind == "chart"]
    for source in sources:
        if source.kind == "markets":
            markets, resolutions, closings = read_markets(source.path)
            parts.append(Pack(tuple(markets), (), tuple(resolutions), unresolved=tuple(closings)))
    ids = {market.market_id for part in (old, *parts) for market in part.markets}
    for source in sources:
        if source.kind == "prices":
            parts.append(Pack((), read_quotes(source.path, ids)))
        elif source.kind == "signals":
            parts.append(Pack((), (), signals=tuple(read_signals(source.path, ids))))
    return joined(*parts)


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


def _meter(path: Path, report: Progress) -> Callable[[int], None]:
    stage, size = f"Reading {path.name} (MB)", path.stat().st_size
    return lambda done: report(stage, done >> 20, max(1, size >> 20))
