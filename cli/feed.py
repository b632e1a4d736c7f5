"""`feed`."""

import shutil
import textwrap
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
    for place, post in enumerate(posts):
        margin = "│ " * min(post.depth, DEEPEST)
        if place and not post.depth:
            say()
        say(margin + _byline(post), "cyan")
        if not (post.form == "repost" and post.depth):
            for line in textwrap.wrap(post.text, width - len(margin)):
                say(margin + line)
    if not posts:
        say("No post passes these filters.")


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
