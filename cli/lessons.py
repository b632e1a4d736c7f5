"""`lessons`."""

import gc
from functools import partial
from pathlib import Path
from statistics import fmean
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


SOURCES_SHOWN = 30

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
Kind = Annotated[str | None, typer.Option(help="case, rule or note.")]
LessonId = Annotated[str, typer.Argument(help="Its id, or a unique prefix of one.")]
File = Annotated[Path, typer.Argument(help="A .jsonl, .json or .csv file; or, to read, a .md one.")]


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
    kind: Kind = None,
    limit: Limit = 5,
    as_json: AsJson = False,
) -> None:
    """What has been learned about TEXT: the rule first, then notes and cases."""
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
    kind: Kind = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=1_000_000_000, help="Unset: 20, or all with --json.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Cases and notes, newest first; or the rules, with `--kind rule`."""
    found = engine.list_lessons(limit=limit or (None if as_json else 20), **_filters(context))
    show(found, as_json, _print_lessons if found else partial(_say_why_none, context))


@app.command("show")
def show_lesson(
    lesson_id: LessonId,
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
    """The playbook of a journal or a period: its rules, each with its record."""
    found = engine.summarise_lessons(limit=limit, **_filters(context))
    show(found, as_json, _print_summary if found.lessons else partial(_say_why_none, context))


@app.command()
def sources(
    context: typer.Context,
    since: Since = None,
    as_of: AsOf = None,
    run: Run = None,
    journal: Journal = None,
    as_json: AsJson = False,
) -> None:
    """Authors, wallets, signals and language models by their record, best first."""
    show(engine.list_sources(**_filters(context)), as_json, _print_sources)


@app.command()
def add(
    text: str,
    situation: Annotated[str, typer.Option(help="When it applies, such as “space launches”.")],
    journal: Annotated[str, typer.Option(help="The journal of the runs that are to heed it.")],
    shift: Annotated[
        float, typer.Option(metavar="POINTS", help="What it adds to a 50¢ price, such as -10.")
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """Write a note. Debates on such situations cite it, and outcomes then score its shift."""
    note = engine.add_lesson(text, situation=situation, journal=journal, shift=shift)
    show(note, as_json, lambda _: _print_lessons([note]))


@app.command()
def edit(lesson_id: LessonId, text: str, as_json: AsJson = False) -> None:
    """Reword a note or a case. Earlier runs keep the old words."""
    lesson = engine.edit_lesson(lesson_id, text)
    show(lesson, as_json, lambda _: _print_lessons([lesson]))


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
    """Write lessons in the format that the file's name asks for."""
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
    names = ("role", "market", "outcome", "since", "as_of", "run", "journal", "kind")
    return cast("Filters", {name: context.params.get(name) for name in names})


def _lessons(count: int) -> str:
    return f"{count:,} lesson{'s' * (count != 1)}"


def _say_why_none(context: typer.Context, _result: object) -> None:
    from swarmdesk.engine.lessons.search import why_none

    say(why_none(**_filters(context)))


def _print_lessons(lessons: list["engine.LessonView"]) -> None:
    for place, lesson in enumerate(lessons):
        if lesson.close is False and not place:
            say("Nothing close: no lesson is about that. These are merely the nearest.", "bold")
        about: list[str] = [lesson.kind, lesson.role] if lesson.kind == "case" else [lesson.kind]
        about += [
            lesson.known_at[:10],
            f"journal {lesson.journal}" if lesson.kind == "note" else lesson.world,
        ]
        if lesson.score is not None and lesson.kind != "rule":
            about.append(f"similarity {lesson.score:.2f}" + " (not close)" * (not lesson.close))
        if lesson.repeats > 1:
            about.append(f"the newest of {lesson.repeats:,} alike")
        heading(f"{lesson.lesson_id}: {', '.join(about)}")
        rows = [("Situation", lesson.situation), ("Lesson", lesson.lesson)]
        if shift := lesson.numbers.shift:
            rows.append(("Shift", f"{shift:+g} points at 50¢, tried on {lesson.markets:,} markets"))
        if lesson.kind == "rule":
            say(lesson.lesson)
        else:
            table(("", ""), rows)


def _print_sources(found: list["engine.Source"]) -> None:
    if not found:
        say("No source has a record yet. One grows as the markets it called resolve.")
        return
    half = SOURCES_SHOWN // 2
    shown = found if len(found) <= SOURCES_SHOWN else found[:half] + found[-half:]
    rows = [
        (
            e.name,
            e.kind,
            e.verdict,
            f"{e.markets:,}",
            f"{e.right:,g}",
            f"{e.expected:,.0f}",
            f"{e.points:+}",
        )
        for e in shown
    ]
    table(("Source", "Kind", "Verdict", "Markets", "Right", "Prices implied", "Points"), rows)
    rest = f" These are the best and the worst of {len(found):,}; --json has all." * (
        shown is not found
    )
    say(f"Points: what the desk adds to a 50¢ price when the source says YES.{rest}", "dim")


def _print_whole(lesson: "engine.LessonView") -> None:
    _print_lessons([lesson])
    if lesson.kind != "case":
        return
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
    if samples := lesson.numbers.samples:
        heading(f"The model's inputs, as a mean over {len(samples.decision_ids)} decisions")
        table(
            ("Cue", "Push"), [(cue, f"{fmean(each):+.3f}") for cue, each in samples.inputs.items()]
        )


def _print_summary(found: "engine.LessonSummary") -> None:
    journals = f"{len(found.journals):,} journals"
    if len(found.journals) == 1:
        journals = f"the journal {found.journals[0]}"
    say(f"{_lessons(found.lessons)} from {found.markets:,} markets, in {journals}.")
    if found.pending:
        say(f"{found.pending:,} resolved early, and are pending until their planned close.")
    if not any(each.verdict in ("up", "down") for each in found.patterns):
        say("Nothing is proven yet: keep to the price.")
    worlds = {each.world for each in found.patterns}
    for title, rules in found.sections().items():
        heading(title)
        table(("", ""), [("•", f"({e.world}) " * (len(worlds) > 1) + e.text) for e in rules])
    if "simulated" in worlds:
        say("\nRules from a simulated world say nothing of real markets.", "dim")
