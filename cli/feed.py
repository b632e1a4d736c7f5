"""`feed`."""

import shutil
import textwrap
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson, RunName
from swarmdesk.cli.output import say, show

NEWEST = 30
DEEPEST, WIDEST = 6, 100
VERBS = {"reply": " replies", "quote": " quotes", "repost": " reposts"}


def feed(
    run: RunName = "last",
    market: Annotated[str | None, typer.Option(metavar="ID", help="Only on this market.")] = None,
    platform: Annotated[
        str | None, typer.Option(metavar="NAME", help="twitter, reddit, polymarket or news.")
    ] = None,
    author: Annotated[str | None, typer.Option(metavar="NAME", help="Such as user_7.")] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="T", help="Written then or later.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="T", help="Written by then.")] = None,
    thread: Annotated[
        str | None, typer.Option(metavar="POST", help="The thread that holds this post.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(help=f"The newest so many; unset: {NEWEST}, or all with --out.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write them as CSV.")] = None,
    as_json: AsJson = False,
) -> None:
    """Read a run's posts as threads, each below the post that it answers."""
    posts = engine.read_feed(
        run,
        market=market,
        platform=platform,
        author=author,
        start=start,
        until=until,
        thread=thread,
        limit=NEWEST if limit is None and not (out or thread) else limit,
        out=out,
    )
    if out and not as_json:
        say(f"Wrote {len(posts):,} posts to {out}.")
    else:
        show(posts, as_json, _print_threads)


def _print_threads(posts: "list[engine.FeedPost]") -> None:
    width = min(WIDEST, max(40, shutil.get_terminal_size((WIDEST, 0)).columns))
    for place, post in enumerate(_crossposts_once(posts)):
        margin = "│ " * min(post.depth, DEEPEST)
        if place and not post.depth:
            say()
        say(margin + _byline(post), "cyan")
        if not (post.form == "repost" and post.depth):
            for line in textwrap.wrap(post.text, width - len(margin)):
                say(margin + line)
    if not posts:
        say("No post passes these filters.")


def _crossposts_once(posts: "list[engine.FeedPost]") -> "Iterator[engine.FeedPost]":
    """A price move is posted on every platform. Copies that nobody answered are one entry."""
    answered = {post.parent_id for post in posts}

    def words(post: "engine.FeedPost") -> object:
        alone = not post.depth and post.post_id not in answered
        return (post.author, post.time, post.text) if alone else post.post_id

    for _, same in groupby(posts, words):
        copies = list(same)
        platforms = ", ".join(dict.fromkeys(each.platform for each in copies))
        yield copies[0].model_copy(update={"platform": platforms})


def _byline(post: "engine.FeedPost") -> str:
    parts = [
        post.author + VERBS.get(post.form, ""),
        f"r/{post.community}" if post.platform == "reddit" and post.community else post.platform,
        "" if post.depth else post.market_id,
        post.time[:16].replace("T", " "),
        f"{post.likes:+,}" if post.likes else "",
        "recorded" if post.origin == "recorded" else "",
        "" if post.depth else post.post_id,
    ]
    return " · ".join(filter(None, parts))
