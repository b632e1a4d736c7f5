"""`schedule` and `serve`."""

import signal
import sys
from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import Agents, AsJson, Configs, Sets, Ticks, overrides
from swarmdesk.cli.output import say, show, table

app = typer.Typer(help="Store schedules for `serve` to run.", no_args_is_help=True)


@app.command()
def add(
    name: str,
    every: Annotated[str | None, typer.Option(help="A number and s, m, h or d: 1h.")] = None,
    cron: Annotated[str | None, typer.Option(help="Five cron fields, in UTC.")] = None,
    scenario: Annotated[str, typer.Option(help="A built-in name or a TOML file.")] = "default",
    seed: Annotated[int, typer.Option(help="The first run's; each takes the next.")] = 0,
    agents: Agents = None,
    ticks: Ticks = None,
    configs: Configs = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Simulate at each slot, with a fresh seed and one journal."""
    schedule = engine.add_schedule(
        name,
        every=every,
        cron=cron,
        scenario=scenario,
        seed=seed,
        agents=agents,
        ticks=ticks,
        configs=configs or (),
        overrides=overrides(sets),
    )
    added = f"Added {name}, first due at {schedule.next_slot}. `swarmdesk serve` runs it."
    show(schedule, as_json, lambda _: say(added))


@app.command("list")
def list_schedules(as_json: AsJson = False) -> None:
    """Every schedule, with its next slot."""
    show(engine.list_schedules(), as_json, _print_schedules)


@app.command()
def history(name: str, as_json: AsJson = False) -> None:
    """A schedule's slots, oldest first."""
    show(engine.schedule_history(name), as_json, _print_slots)


def serve(
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 picks a free one.")] = 8765,
) -> None:
    """Run the schedules until stopped."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    engine.serve(port)


def _print_schedules(schedules: list["engine.Schedule"]) -> None:
    if not schedules:
        say("There are no schedules. Add one with `swarmdesk schedule add NAME --every 1h`.")
        return
    table(
        ("Name", "When", "Scenario", "Journal", "Next seed", "Next slot"),
        (
            (
                each.name, each.cron or f"every {each.every}", each.scenario, each.journal,
                each.next_seed, each.next_slot,
            )
            for each in schedules
        ),
    )  # fmt: skip


def _print_slots(slots: list["engine.Slot"]) -> None:
    if not slots:
        say("No slot has run yet. `swarmdesk serve` runs them.")
        return
    table(
        ("Slot", "Run", "Status"),
        ((each.slot, each.run_id, f"{each.status} {each.error}".strip()) for each in slots),
    )
