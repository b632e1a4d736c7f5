"""`lessons`."""

import gc
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson
from swarmdesk.cli.output import heading, progress_bar, say, show, table
from swarmdesk.core.collector import without_collection

if TYPE_CHECKING:
    from swarmdesk.engine.lessons.search import Filters

app = typer.Typer(
    help="Search, read and look after what the desk has learned.", no_args_is_help=True
)

LIKELY = 0.5  # the chance of being real from which a pattern is said to stand out

Role = Annotated[
    str | None,
    typer.Option(help="bull, bear, manager, aggressive, conservative, neutral or portfolio."),
]
Market = Annotated[str | None, typer.Option(metavar="ID", help="Only this market's lessons.")]
Outcome = Annotated[
    str | None, typer.Option(help="yes, no, split, or exit for a position that closed early.")
]
Since = Annotated[str | None, typer.Option(metavar="T", help="Only lessons learned from then on.")]
AsOf = Annotated[str | None, typer.Option(metavar="T", help="Only lessons known by then.")]
Run = Annotated[str | None, typer.Option(help="Only this run's lessons.")]
Journal = Annotated[str | None, typer.Option(help="Only this journal's lessons.")]
Limit = Annotated[int, typer.Option(min=1, max=1_000_000_000, help="How many to show at most.")]
File = Annotated[Path, typer.Argument(help="JSON Lines, a lesson to a line.")]


@app.command()
def search(
    context: typer.Context,
    text: str,
    role: Role = None,
    market: Market = None,
    outcome: Outcome = None,
    since: Since = None,
    as_of: AsOf = None,
    run: Run = None,
    journal: Journal = None,
    limit: Limit = 5,
    as_json: AsJson = False,
) -> None:
    """The lessons nearest in meaning to TEXT."""
    with without_collection(), progress_bar() as progress:
        found = engine.search_lessons(text, limit=limit, progress=progress, **_filters(context))
        gc.freeze()  # or the exit would look for garbage among all that was imported
    show(found, as_json, _print_lessons if found else partial(_say_why_none, context))


@app.command("list")
def list_lessons(
    context: typer.Context,
    role: Role = None,
    market: Market = None,
    outcome: Outcome = None,
    since: Since = None,
    as_of: AsOf = None,
    run: Run = None,
    journal: Journal = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=1_000_000_000, help="Unset: 20, or all with --json.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Lessons, newest first."""
    found = engine.list_lessons(limit=limit or (None if as_json else 20), **_filters(context))
    show(found, as_json, _print_lessons if found else partial(_say_why_none, context))


@app.command("show")
def show_lesson(
    lesson_id: Annotated[str, typer.Argument(help="Its id, or a unique prefix of one.")],
    as_json: AsJson = False,
) -> None:
    """One lesson, with the numbers that the desk acts on and the decisions behind them."""
    show(engine.get_lesson(lesson_id), as_json, _print_whole)


@app.command()
def summary(
    context: typer.Context,
    role: Role = None,
    market: Market = None,
    since: Since = None,
    as_of: AsOf = None,
    run: Run = None,
    journal: Journal = None,
    limit: Limit = 10,
    as_json: AsJson = False,
) -> None:
    """The strongest patterns in a journal or a period, each with its count and interval."""
    found = engine.summarise_lessons(limit=limit, **_filters(context))
    show(found, as_json, _print_summary if found.lessons else partial(_say_why_none, context))


@app.command("export")
def export_lessons(
    context: typer.Context,
    file: File,
    role: Role = None,
    market: Market = None,
    outcome: Outcome = None,
    since: Since = None,
    as_of: AsOf = None,
    run: Run = None,
    journal: Journal = None,
    as_json: AsJson = False,
) -> None:
    """Write lessons to a file that `lessons import` reads."""
    done = engine.export_lessons(file, **_filters(context))
    show(done, as_json, lambda _: say(f"Wrote {_lessons(done.lessons)} to {file}."))


@app.command("import")
def import_lessons(
    file: File,
    journal: Annotated[
        str | None, typer.Option(help="Put them all in this journal, not those that they name.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add the lessons of a file. A market teaches a journal once, so a second import adds none."""
    with progress_bar() as progress:
        done = engine.import_lessons(file, journal=journal, progress=progress)
    skipped = f" Skipped {done.skipped:,} already held." if done.skipped else ""
    show(done, as_json, lambda _: say(f"Imported {_lessons(done.lessons)}.{skipped}"))


@app.command()
def forget(
    context: typer.Context,
    lesson_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Ids, or unique prefixes.")
    ] = None,
    role: Role = None,
    market: Market = None,
    outcome: Outcome = None,
    since: Since = None,
    as_of: AsOf = None,
    run: Run = None,
    journal: Journal = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count them.")] = False,
    as_json: AsJson = False,
) -> None:
    """Hide lessons from searches and from new runs. Runs that began with them keep them."""
    done = engine.forget_lessons(lesson_ids or (), dry_run=dry_run, **_filters(context))
    text = f"{'Would forget' if dry_run else 'Forgot'} {_lessons(done.lessons)}."
    show(done, as_json, lambda _: say(text))


@app.command()
def reindex(as_json: AsJson = False) -> None:
    """Build the search index anew from the database."""
    with progress_bar() as progress:
        state = engine.reindex_lessons(progress)
    text = f"Indexed {state.indexed:,} distinct lessons with {state.model} in {state.location}."
    show(state, as_json, lambda _: say(text))


def _filters(context: typer.Context) -> "Filters":
    names = ("role", "market", "outcome", "since", "as_of", "run", "journal")
    return cast("Filters", {name: context.params.get(name) for name in names})


def _lessons(count: int) -> str:
    return f"{count:,} lesson{'s' * (count != 1)}"


def _say_why_none(context: typer.Context, _result: object) -> None:
    from swarmdesk.engine.lessons.search import why_none

    say(why_none(**_filters(context)))


def _print_lessons(lessons: list["engine.LessonView"]) -> None:
    for lesson in lessons:
        score = "" if lesson.score is None else f", similarity {lesson.score:.2f}"
        repeats = f", the newest of {lesson.repeats:,} alike" if lesson.repeats > 1 else ""
        about = f"{lesson.role}, {lesson.known_at[:10]}, {lesson.world}"
        heading(f"{lesson.lesson_id}: {about}{score}{repeats}")
        table(("", ""), [("Situation", lesson.situation), ("Lesson", lesson.lesson)])


def _print_whole(lesson: "engine.LessonView") -> None:
    _print_lessons([lesson])
    table(
        ("", ""),
        [
            ("Market", lesson.market_id),
            ("Journal", lesson.journal),
            ("Counts", f"from {lesson.counts_from}"),
            ("Decision", f"swarmdesk explain {lesson.run_id} {lesson.decision_id}"),
        ],
    )
    if seen := lesson.numbers.observations:
        heading(f"Observations, in log-odds of YES; the outcome was {lesson.numbers.outcome:g}")
        rows = [
            (each.cue, f"{each.base:+.3f}", f"{each.push:+.3f}", each.decision_id) for each in seen
        ]
        table(("Cue", "Base", "Push", "Decision"), rows)


def _print_summary(found: "engine.LessonSummary") -> None:
    journals = f"{len(found.journals):,} journals"
    if len(found.journals) == 1:
        journals = f"the journal {found.journals[0]}"
    say(f"{_lessons(found.lessons)} from {found.markets:,} markets, in {journals}.")
    if found.pending:
        say(f"{found.pending:,} are pending until their market's planned close, and left out.")
    likely = [each for each in found.patterns if each.chance >= LIKELY]
    if not likely:
        say("No pattern stands out from chance.")
    groups = {"Likely to be real": likely, "More likely chance": found.patterns[len(likely) :]}
    for title, patterns in groups.items():
        if patterns:
            heading(title)
            table(("Real", "Markets", "Correction (95%)", "World", "Pattern"), map(_row, patterns))
    if found.patterns:
        say(
            "\nA correction is the pattern's size if it is real: log-odds added to the price or to "
            "an author's call,\nor a change in the weight of evidence or of our edge. The desk "
            "applies it in step with the chance that it is real."
        )


def _row(pattern: "engine.PatternView") -> tuple[object, ...]:
    low, high = pattern.interval
    size = f"{pattern.correction:+.2f} ({low:+.2f} to {high:+.2f})"
    return f"{pattern.chance:.0%}", pattern.markets, size, pattern.world, pattern.text
