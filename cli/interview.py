"""`interview`."""

from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson, Configs, RunName, Sets, overrides
from swarmdesk.cli.output import heading, progress_bar, say, show

app = typer.Typer()


@app.command()
def interview(
    run: RunName,
    agent: Annotated[str, typer.Argument(help="Its number or its name, such as 7 or user_7.")],
    question: Annotated[str, typer.Argument(help="It may name a market, by id or in words.")],
    market: Annotated[str | None, typer.Option(metavar="ID", help="The market meant.")] = None,
    configs: Configs = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Ask a crowd agent why it believes what it does."""
    with progress_bar() as progress:
        answered = engine.interview(
            run,
            agent,
            question,
            market=market,
            configs=configs or (),
            overrides=overrides(sets),
            progress=progress,
        )
    show(answered, as_json, _print_interview)


def _print_interview(answered: "engine.Interview") -> None:
    source = f"through {answered.model}" if answered.model else "from its record"
    say(f"{answered.name} ({answered.type}) of run {answered.run_id} answers {source}:", "bold")
    say(answered.answer)
    if answered.model:
        heading("Its record")
        say(answered.record)
    if answered.failure:
        say(f"\nThe model gave no answer: {answered.failure}")
    if answered.other_markets:
        say(f"\nThis is market {answered.market_id}. With --market, ask about another:", "dim")
        say(", ".join(answered.other_markets), "dim")
