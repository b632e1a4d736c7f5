"""`opinion`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson, Columns, Configs, Sets, Timezone, column_names, overrides
from swarmdesk.cli.output import heading, progress_bar, say, show, table

if TYPE_CHECKING:
    from swarmdesk.engine.tools.opinions.survey import Opinion, Tally, Voice

app = typer.Typer()

ROWS = 14
EXCERPT = 200


@app.command()
def opinion(
    posts: Annotated[Path, typer.Argument(help="A table of posts, or a pack.")],
    question: Annotated[str, typer.Option(metavar="TEXT", help="One that YES or NO answers.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV file, to get a row for each post.")
    ] = None,
    min_relevance: Annotated[
        float, typer.Option(help="From 0 to 1: the summary leaves out posts below it.")
    ] = 0.25,
    columns: Columns = None,
    timezone: Timezone = None,
    configs: Configs = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Read where real posts stand on a question."""

    with progress_bar() as progress:
        found = engine.opinion(
            posts,
            question,
            out=out,
            min_relevance=min_relevance,
            columns=column_names(columns),
            timezone=timezone,
            configs=configs or (),
            overrides=overrides(sets),
            progress=progress,
        )
    show(found, as_json, _print_opinion)


def _print_opinion(found: "Opinion") -> None:
    say(found.question, "bold")
    say(
        f"Of {found.posts:,} posts, {found.relevant:,} bear on it, and "
        f"{found.duplicates:,} of those repeat another and are folded into it."
    )
    if not found.relevant:
        say("Reword the question as the posts would put it, or lower --min-relevance.")
        return
    counts = ", ".join(f"{count:,} {label}" for label, count in found.overall.labels.items())
    say(f"{counts}. Lean, from −1 to +1 (95% interval): {_lean(found.overall)}.", "bold")
    say("This is neither a poll nor a probability. Long posts are often misread: check a few.")
    _print_groups("Day", found.by_day)
    _print_groups("Platform", found.by_platform)
    _print_groups("Community", found.by_community)
    _print_voices("Most influential, for", found.top_for)
    _print_voices("Most influential, against", found.top_against)


def _lean(tally: "Tally") -> str:
    if tally.lean is None or tally.lean_interval is None:
        return "none"
    return "{:+.2f} ({:+.2f} to {:+.2f})".format(tally.lean, *tally.lean_interval)


def _print_groups(title: str, groups: dict[str, "Tally"]) -> None:
    if not groups:
        return
    busiest = sorted(groups, key=lambda name: -groups[name].posts)[:ROWS]
    say()
    table(
        (title, "For", "Against", "Neutral", "Lean"),
        [
            (name[:40], *groups[name].labels.values(), _lean(groups[name]))
            for name in (sorted(busiest) if title == "Day" else busiest)
        ],
    )
    if len(groups) > ROWS:
        say(f"The {ROWS} busiest of {len(groups):,}; --json has them all.", "dim")


def _print_voices(title: str, voices: list["Voice"]) -> None:
    if voices:
        heading(title)
        table(("", ""), [(f"Post {voice.post.number}", _quoted(voice)) for voice in voices])


def _quoted(voice: "Voice") -> str:
    post = voice.post
    facts = (
        post.author,
        (post.time or "")[:10],
        f"{voice.likes:,} likes" if voice.likes else "",
        f"posted {voice.copies:,} times" if voice.copies > 1 else "",
        f"stance {post.stance:+.2f}",
    )
    excerpt = textwrap.shorten(post.text[: 10 * EXCERPT], EXCERPT, placeholder=" …")
    return f"{excerpt} ({', '.join(filter(None, facts))})"
