"""Drafts a pack's posts with those that it lacks, however many there are."""

import hashlib
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from swarmdesk.core.errors import InputError
from swarmdesk.core.table_edits import TableFull, extend_table
from swarmdesk.engine.packs.imported import Imported
from swarmdesk.engine.packs.layout import POSTS
from swarmdesk.engine.packs.reader import (
    posts_in_batches,
)
from swarmdesk.engine.packs.writer import post_rows
from swarmdesk.feeds.posts import Post


def draft_posts(
    folder: Path, drafts: Path, posts: Iterator[Post], ids: Collection[str], result: Imported
) -> None:
    if not (first := next(posts, None)):
        return
    path, scratch = POSTS.writable(folder), drafts / "known.sqlite"
    try:
        # On disk, so that memory does not grow with the dump.
        with closing(sqlite3.connect(scratch)) as known:
            known.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -65536;"
                "CREATE TABLE posts (hash INTEGER PRIMARY KEY)"
            )

            def is_new(post: Post) -> bool:
                added = known.execute("INSERT OR IGNORE INTO posts VALUES (?)", (_hash(post),))
                return added.rowcount == 1

            def fresh() -> Iterator[Post]:
                for post in chain([first], posts):
                    if is_new(post):
                        result.posts += 1
                        yield post
                    else:
                        result.skipped["posts that the pack already has"] += 1

            for post in posts_in_batches(path, ids) if path.exists() else ():
                is_new(post)
            extend_table(
                path, drafts / POSTS.file, POSTS.required, POSTS.columns, post_rows(fresh())
            )
    except sqlite3.OperationalError as error:
        raise InputError(f"Cannot write to {folder}: {error}.") from error
    except TableFull as error:
        raise InputError(
            f"{error} Narrow it with --match, --community, --from or --until."
        ) from None
    scratch.unlink()
    if not result.posts:
        (drafts / POSTS.file).unlink()


def _hash(post: Post) -> int:
    """Line breaks are spelled anew in a pack, so spaces do not count."""
    text = " ".join(post.text.split())
    content = f"{post.known_at}\x1f{post.platform}\x1f{post.author}\x1f{post.market_id}\x1f{text}"
    digest = hashlib.blake2b(content.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
