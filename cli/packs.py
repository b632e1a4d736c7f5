"""`fetch`, `import` and `pack`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson, Columns, Feeds, Timezone, column_names
from swarmdesk.cli.output import heading, print_error, progress_bar, say, show

app = typer.Typer()
fetch = typer.Typer(help="Download markets into a pack.", no_args_is_help=True)
pack = typer.Typer(help="Examine a pack.", no_args_is_help=True)
app.add_typer(fetch, name="fetch")
app.add_typer(pack, name="pack")

EXAMPLES_SHOWN = 3

Out = Annotated[Path, typer.Option(metavar="PACK", help="The folder to build or to extend.")]


def _option(help: str, metavar: str | None = None, *names: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(*names, metavar=metavar, help=help)
    return option


@fetch.command()
def polymarket(
    out: Out,
    slugs: Annotated[
        list[str] | None,
        _option(
            "A market's or event's slug or page, or a market's id. Repeatable.", "NAME", "--slug"
        ),
    ] = None,
    search: Annotated[str | None, _option("The markets of the events that match.", "TEXT")] = None,
    tag: Annotated[
        str | None, _option("A tag's slug or id, such as politics.", "TAG", "--tag")
    ] = None,
    start: Annotated[str | None, _option("Planned to close from then.", "T", "--from")] = None,
    until: Annotated[str | None, _option("Planned to close by then.", "T")] = None,
    status: Annotated[Literal["open", "closed", "all"], _option("Which markets.")] = "all",
    min_volume: Annotated[
        float | None, typer.Option(min=0, metavar="DOLLARS", help="Traded at least this much.")
    ] = None,
    limit: Annotated[int, _option("The most markets to take from a search or a list.", "N")] = 100,
    every: Annotated[str, _option("A price every 12h, 3h, 30m, 5m or 1m.", "WIDTH")] = "12h",
    update: Annotated[
        bool, _option("Bring the pack's unresolved markets up to date.", None, "--update")
    ] = False,
    again: Annotated[
        bool, _option("Ask even for markets that are up to date.", None, "--again")
    ] = False,
    trades: Annotated[
        bool, _option("Also every public trade, with its wallet.", None, "--trades")
    ] = False,
    comments: Annotated[bool, _option("Also the events' comments.", None, "--comments")] = False,
    feeds: Feeds = None,
    gamma_url: Annotated[str | None, _option("Or set SWARMDESK_GAMMA_URL.", "URL")] = None,
    clob_url: Annotated[str | None, _option("Or set SWARMDESK_CLOB_URL.", "URL")] = None,
    data_url: Annotated[str | None, _option("Or set SWARMDESK_DATA_URL.", "URL")] = None,
    as_json: AsJson = False,
) -> None:
    """Markets, prices and outcomes from Polymarket.

    Without --slug, --search or --update it lists the largest markets. Run a fetch again to go on
    where it stopped.
    """
    endpoints = engine.Endpoints(gamma_url, clob_url, data_url)
    try:
        with progress_bar() as progress:
            fetched = engine.fetch_polymarket(
                out,
                slugs=slugs or (),
                search=search,
                tag=tag,
                start=start,
                until=until,
                status=status,
                min_volume=min_volume,
                limit=limit,
                every=every,
                update=update,
                again=again,
                trades=trades,
                comments=comments,
                feeds=feeds or (),
                endpoints=endpoints,
                progress=progress,
            )
    except engine.VenueDown as error:
        print_error(str(error))
        raise typer.Exit(1) from None
    show(fetched, as_json, _print_fetched)
    for failure in fetched.failures:
        print_error(failure)
    if fetched.failures:
        raise typer.Exit(1)


@app.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    out: Out,
    match: Annotated[
        list[str] | None, _option("Only posts with one of these. Repeatable.", "WORDS")
    ] = None,
    communities: Annotated[
        list[str] | None, _option("Only this subreddit. Repeatable.", "NAME", "--community")
    ] = None,
    start: Annotated[str | None, _option("Only posts from then.", "T", "--from")] = None,
    until: Annotated[str | None, _option("Only posts up to then.", "T")] = None,
    market: Annotated[str | None, _option("The posts are all about this market.", "ID")] = None,
    platform: Annotated[
        str | None, _option("For a CSV of posts: twitter, reddit or news.", "NAME")
    ] = None,
    keep_names: Annotated[bool, _option("Give no pseudonyms.", None, "--keep-names")] = False,
    keep_likes: Annotated[
        bool, _option("A CSV's likes date from each post's time.", None, "--keep-likes")
    ] = False,
    skip_bad_lines: Annotated[
        bool, _option("Count a dump's bad lines, and go on.", None, "--skip-bad-lines")
    ] = False,
    question: Annotated[
        str | None, _option("A chart's question; {} is a column's name.", "TEXT")
    ] = None,
    winner: Annotated[
        str | None, _option("The chart's column that won, or yes or no.", "NAME")
    ] = None,
    resolved_at: Annotated[str | None, _option("When the winner became known.", "T")] = None,
    columns: Columns = None,
    timezone: Timezone = None,
    as_json: AsJson = False,
) -> None:
    """Add tables of posts, markets, prices or trades, charts, Reddit dumps or X pages to a pack."""
    with progress_bar() as progress:
        imported = engine.import_files(
            files,
            out,
            match=match or (),
            communities=communities or (),
            start=start,
            until=until,
            market=market,
            platform=platform,
            keep_names=keep_names,
            keep_likes=keep_likes,
            skip_bad_lines=skip_bad_lines,
            question=question,
            winner=winner,
            resolved_at=resolved_at,
            columns=column_names(columns),
            timezone=timezone,
            progress=progress,
        )
    show(imported, as_json, _print_imported)


@pack.command()
def check(
    folder: Annotated[Path, typer.Argument(metavar="PACK")],
    strict: Annotated[bool, _option("Exit with 1 if anything is found.", None, "--strict")] = False,
    as_json: AsJson = False,
) -> None:
    """Report gaps, stale prices and signs of look-ahead."""
    checked = engine.check_pack(folder)
    show(checked, as_json, _print_check)
    if strict and checked.findings:
        raise typer.Exit(1)


def _counts(**counts: int) -> str:
    named = (f"{count:,} {name}{'s' * (count != 1)}" for name, count in counts.items() if count)
    return ", ".join(named) or "nothing"


def _print_fetched(done: "engine.Fetched") -> None:
    if done.found:
        current = f", {done.up_to_date:,} already up to date" if done.up_to_date else ""
        say(f"Found {_counts(market=done.found)}{current}.")
    if done.found or done.posts:
        added = _counts(
            market=done.markets,
            price=done.prices,
            outcome=done.outcomes,
            trade=done.trades,
            post=done.posts,
        )
        say(f"Added {added} to {done.pack}.")
    for note in done.notes:
        say(note)


def _print_imported(done: "engine.Imported") -> None:
    for read in done.columns:
        say(str(read))
    added = _counts(
        market=done.markets,
        price=done.prices,
        outcome=done.outcomes,
        trade=done.trades,
        post=done.posts,
        signal=done.signals,
    )
    say(f"Added {added} to {done.pack}.")
    for reason, count in done.skipped.items():
        say(f"Skipped {reason}: {count:,}.")
    for note in done.notes:
        say(note)


def _print_check(checked: "engine.PackCheck") -> None:
    contents = _counts(
        market=checked.markets,
        outcome=checked.resolved,
        price=checked.prices,
        book=checked.books,
        post=checked.posts,
        signal=checked.signals,
    )
    say(f"{checked.pack}: {contents}. Prices run from {checked.first} to {checked.last}.")
    if not checked.findings:
        say("No gaps, stale prices or signs of look-ahead were found.")
    for finding in checked.findings:
        heading(f"{finding.kind.capitalize()}: {finding.code} ({finding.count:,})")
        say(finding.message)
        for example in finding.examples[:EXAMPLES_SHOWN]:
            say(f"  {example}")
        if finding.count > EXAMPLES_SHOWN:
            say(f"  and {finding.count - EXAMPLES_SHOWN:,} more")
