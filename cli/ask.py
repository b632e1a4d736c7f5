"""`ask`."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson, Columns, Configs, Sets, Timezone, column_names, overrides
from swarmdesk.cli.output import heading, say, show, table
from swarmdesk.cli.reasoning import print_moves, print_turns, print_verdict

UNUSED_SHOWN, CASES_SHOWN = 10, 2
EXCERPT = 70


def ask(
    question: Annotated[str | None, typer.Argument(help="One that YES or NO answers.")] = None,
    price: Annotated[float | None, typer.Option(help="Of YES, between 0 and 1.")] = None,
    post: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Fresh news on it. Repeatable.")
    ] = None,
    posts: Annotated[Path | None, typer.Option(metavar="FILE", help="A table of posts.")] = None,
    closes: Annotated[str | None, typer.Option(metavar="T", help="Its planned close.")] = None,
    journal: Annotated[
        str | None, typer.Option(metavar="NAME", help="Lessons to go by. It is only read.")
    ] = None,
    market: Annotated[
        str | None,
        typer.Option(metavar="SLUG", help="A live Polymarket market, for question and price."),
    ] = None,
    columns: Columns = None,
    timezone: Timezone = None,
    configs: Configs = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """The desk's forecast and stake on one market, now."""
    answer = engine.ask(
        question,
        price,
        posts=post or (),
        posts_file=posts,
        closes=closes,
        columns=column_names(columns),
        timezone=timezone,
        journal=journal,
        market=market,
        configs=configs or (),
        overrides=overrides(sets),
    )
    show(answer, as_json, _print_answer)
    if answer.failure:
        raise typer.Exit(1)


def _print_answer(answer: "engine.Answer") -> None:
    say(answer.question, "bold")
    print_verdict(answer, f", of a ${answer.bankroll:,.0f} bankroll")
    print_moves(answer)
    if answer.unused:
        heading("Posts that played no part")
        table(
            ("", "", ""),
            [
                (each.number, textwrap.shorten(each.text, EXCERPT, placeholder=" …"), each.reason)
                for each in answer.unused[:UNUSED_SHOWN]
            ],
        )
        if len(answer.unused) > UNUSED_SHOWN:
            say(f"--json lists all {len(answer.unused):,}.", "dim")
    cases = [each for each in answer.lessons if each.kind == "case"][:CASES_SHOWN]
    if lessons := [*(each for each in answer.lessons if each.kind != "case"), *cases]:
        heading("Lessons")
        table(
            ("", ""),
            [
                (each.kind, f"“{each.question}” " * (each.kind == "case") + each.lesson)
                for each in lessons
            ],
        )
    if answer.moves or any(turn.model for turn in answer.turns):
        print_turns("Debate", answer.debate)
        print_turns("Risk", answer.risk_debate)
