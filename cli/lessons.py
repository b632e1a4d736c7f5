"""`lessons`."""

from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson
from swarmdesk.cli.output import heading, say, show, table

app = typer.Typer(help="Search and read what the desk has learned.", no_args_is_help=True)

Role = Annotated[
    str | None,
    typer.Option(help="bull, bear, manager, aggressive, conservative, neutral or portfolio."),
]
AsOf = Annotated[str | None, typer.Option(metavar="T", help="Only lessons known by then.")]
Run = Annotated[str | None, typer.Option(help="Only this run's lessons.")]
Journal = Annotated[str | None, typer.Option(help="Only this journal's lessons.")]
Limit = Annotated[int, typer.Option(min=1, max=1_000_000_000, help="How many to show at most.")]


@app.command()
def search(
    text: str,
    role: Role = None,
    as_of: AsOf = None,
    run: Run = None,
    journal: Journal = None,
    limit: Limit = 5,
    as_json: AsJson = False,
) -> None:
    """The lessons nearest in meaning to TEXT."""
    found = engine.search_lessons(
        text, role=role, as_of=as_of, run=run, journal=journal, limit=limit
    )
    show(found, as_json, _print_lessons)


@app.command("list")
def list_lessons(
    role: Role = None,
    as_of: AsOf = None,
    run: Run = None,
    journal: Journal = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=1_000_000_000, help="Unset: 20, or all with --json.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Lessons, newest first."""
    limit = limit or (None if as_json else 20)
    found = engine.list_lessons(role=role, as_of=as_of, run=run, journal=journal, limit=limit)
    show(found, as_json, _print_lessons)


@app.command("show")
def show_lesson(
    lesson_id: Annotated[str, typer.Argument(help="Its id, or a unique prefix of one.")],
    as_json: AsJson = False,
) -> None:
    """One lesson, with the numbers that the desk acts on."""
    show(engine.get_lesson(lesson_id), as_json, _print_whole)


def _print_lessons(lessons: list["engine.LessonView"]) -> None:
    if not lessons:
        say("No lessons found. A run writes them as its markets resolve.")
    for lesson in lessons:
        score = "" if lesson.score is None else f", similarity {lesson.score:.2f}"
        heading(f"{lesson.lesson_id}: {lesson.role}, {lesson.known_at[:10]}, {lesson.world}{score}")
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
        rows = [(each.cue, f"{each.base:+.3f}", f"{each.push:+.3f}") for each in seen]
        table(("Cue", "Base", "Push"), rows)
