"""`scenario new`, `list`, `show` and `check`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson, Configs, Sets, overrides
from swarmdesk.cli.output import heading, progress_bar, say, show, table

if TYPE_CHECKING:
    from swarmdesk.engine import Scenario

app = typer.Typer()
commands = typer.Typer(help="Make, read and check scenarios.", no_args_is_help=True)
app.add_typer(commands, name="scenario")

Name = Annotated[str, typer.Argument(metavar="SCENARIO", help="A built-in name or a TOML file.")]


@commands.command()
def new(
    documents: Annotated[list[Path], typer.Argument(help="Text, Markdown or PDF, in English.")],
    question: Annotated[str, typer.Option(metavar="TEXT", help="One that YES or NO answers.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, the document's name + .toml.")
    ] = None,
    price: Annotated[float, typer.Option(help="Where the market opens.")] = 0.5,
    force: Annotated[bool, typer.Option("--force", help="Overwrite the file.")] = False,
    configs: Configs = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Draw a what-if from articles or notes, as a file to edit and simulate.

    A small model on this machine reads them, unless the setting llm.name names a language model.
    """
    with progress_bar() as progress:
        made = engine.new_scenario(
            documents,
            question,
            out=out,
            price=price,
            force=force,
            configs=configs or (),
            overrides=overrides(sets),
            progress=progress,
        )
    show(made, as_json, _print_new)


@commands.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the built-in scenarios."""
    rows = [each.model_dump(include={"name", "description"}) for each in engine.list_scenarios()]
    show(rows, as_json, lambda _: table(("", ""), [list(row.values()) for row in rows]))


@commands.command("show")
def show_(scenario: Name, as_json: AsJson = False) -> None:
    """Show a what-if's accounts, graph and claims, or any other scenario's TOML."""
    show(engine.get_scenario(scenario), as_json, _print_scenario)


@commands.command()
def check(scenario: Name, as_json: AsJson = False) -> None:
    """Find a scenario's mistakes without running it."""
    show(engine.check_scenario(scenario), as_json, _print_check)


def _print_new(scenario: "Scenario") -> None:
    _print_accounts(scenario)
    say(f"\nWrote {scenario.name}: {_contents(scenario)}.", "bold")
    _print_warnings(scenario)
    say("Extraction makes mistakes: read the file, and correct its stances. Then run")
    say(f"  swarmdesk simulate {shlex.quote(scenario.name)}")


def _print_check(scenario: "Scenario") -> None:
    say(f"{scenario.name} can be run: {_contents(scenario)}.")
    _print_warnings(scenario)


def _print_scenario(scenario: "Scenario") -> None:
    from swarmdesk.feeds.ties import PHRASES

    world = scenario.settings.world
    if world.question is None:
        say(scenario.text)
        return
    _print_accounts(scenario)
    where = {passage.id: passage.where for passage in world.passages}
    heading("The graph")
    table(
        ("", "", ""),
        [
            (tie.passage, f"{tie.source} {PHRASES[tie.kind]} {tie.target}", where.get(tie.passage))
            for tie in world.relations
        ],
    )
    heading("Opening posts")
    table(
        ("", "", "", ""),
        [(each.passage, each.account, _leaning(each.stance), each.text) for each in world.claims],
    )
    _print_warnings(scenario)


def _print_accounts(scenario: "Scenario") -> None:
    world = scenario.settings.world
    say(f"{world.question} A what-if, opening at {100 * world.price:g}¢.\n", "bold")
    table(
        ("Account", "Kind", "Stance", "Claims", "Passage"),
        [
            (
                entity.name,
                entity.kind,
                _leaning(entity.stance),
                sum(claim.account == entity.name for claim in world.claims),
                entity.passage,
            )
            for entity in sorted(world.entities, key=lambda entity: -(entity.stance or 0))
            if entity.stance is not None or entity.kind == "source"
        ],
    )


def _leaning(stance: float | None) -> str | None:
    return f"{stance:+.2f} {'YES' if stance > 0 else 'NO'}" if stance else None


def _contents(scenario: "Scenario") -> str:
    settings, world = scenario.settings, scenario.settings.world
    counts = {
        "entities": len(world.entities),
        "relations": len(world.relations),
        "claims": len(world.claims),
        "interventions": len(settings.interventions),
        "agents": settings.crowd.agents,
        "ticks": settings.run.ticks,
    }
    return ", ".join(f"{name} {count:,}" for name, count in counts.items() if count)


def _print_warnings(scenario: "Scenario") -> None:
    for warning in scenario.warnings:
        say(f"Warning: {warning}", "yellow")
