"""Reading a run's feeds."""

from collections.abc import Iterable
from datetime import datetime
from operator import attrgetter
from pathlib import Path

from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import write_table
from swarmdesk.engine.analysis.threads import FeedPost, Filter, Threads, read_threads
from swarmdesk.engine.config.arguments import optional_time
from swarmdesk.engine.store import reader, tables

COLUMNS = tuple(FeedPost.model_fields)


def read_feed(
    run: str,
    *,
    market: str | None = None,
    platform: str | None = None,
    author: str | None = None,
    start: str | datetime | None = None,
    until: str | datetime | None = None,
    thread: str | None = None,
    limit: int | None = None,
    out: str | Path | None = None,
) -> list[FeedPost]:
    """The posts that pass every filter, each after the posts that it answers.

    `thread` is the id of any post in one, `limit` keeps the newest, and `out` names a CSV file.
    """
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be 1 or more, not {limit}.")
    times = optional_time(start, "--from"), optional_time(until, "--until")
    wanted, row = Filter(market, platform, author, *times), reader.find_run(run)
    reader.check_whole(row)
    if market is not None and not reader.rows(tables.MarketRow, row, market_id=market):
        some = ", ".join(each for (each,) in reader.rows(tables.MarketRow, row, "market_id")[:3])
        raise InputError(f"Run {row.run_id} has no market {market!r}. Its ids begin: {some}.")
    threads = read_threads(row)
    if thread is not None:
        if thread not in threads.by_id:
            raise InputError(f"Run {row.run_id} has no post {thread!r}.")
        opener = threads.lineage(threads.by_id[thread])[0]
        members = {each.post_id for each in threads.thread(opener)}
        threads = Threads([post for post in threads.posts if post.post_id in members])
    passed = list(filter(wanted.passes, threads.posts))
    found = list(threads.with_parents(passed[-limit:] if limit else passed))
    if out is not None:
        write_table(Path(out), COLUMNS, as_rows(found))
    return found


def as_rows(posts: Iterable[FeedPost]) -> Iterable[tuple[object, ...]]:
    return map(attrgetter(*COLUMNS), posts)
