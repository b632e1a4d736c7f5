"""`schedule`."""

from pathlib import Path
from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import (
    Agents,
    AsJson,
    Configs,
    Feeds,
    Params,
    Sets,
    Strategy,
    Ticks,
    chosen,
)
from swarmdesk.cli.output import dollars, estimate, heading, say, show, table
from swarmdesk.cli.summary import against_the_market
from swarmdesk.engine.analysis.telling import world_in_words

RUNS_SHOWN = 10

app = typer.Typer(help="Store schedules for `serve` to run.", no_args_is_help=True)


@app.command()
def add(
    name: str,
    every: Annotated[str | None, typer.Option(help="A number and s, m, h or d: 1h.")] = None,
    cron: Annotated[str | None, typer.Option(help="Five cron fields.")] = None,
    timezone: Annotated[str, typer.Option(help="That of --cron, such as Europe/Paris.")] = "UTC",
    scenario: Annotated[
        str | None, typer.Option(help="A built-in name or a TOML file; unset: default.")
    ] = None,
    watch: Annotated[
        list[str] | None,
        typer.Option(metavar="SLUG", help="Paper-trade a Polymarket market or event. Repeatable."),
    ] = None,
    feeds: Feeds = None,
    pack: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where --watch records; unset: in the home.")
    ] = None,
    advance: Annotated[
        int | None, typer.Option(metavar="TICKS", help="Add this many to one run at each slot.")
    ] = None,
    keep: Annotated[
        int, typer.Option(metavar="SLOTS", help="Prune what older slots stored; 0 keeps all.")
    ] = 100,
    seed: Annotated[int, typer.Option(help="The first run's; each takes the next.")] = 0,
    agents: Agents = None,
    ticks: Ticks = None,
    configs: Configs = None,
    sets: Sets = None,
    strategy: Strategy = None,
    params: Params = None,
    as_json: AsJson = False,
) -> None:
    """Store a schedule. By default each slot simulates with the next seed and one journal."""
    schedule = engine.add_schedule(
        name,
        every=every,
        cron=cron,
        timezone=timezone,
        scenario=scenario,
        advance=advance,
        watch=watch or (),
        feeds=feeds or (),
        pack=pack,
        keep=keep,
        seed=seed,
        agents=agents,
        ticks=ticks,
        configs=configs or (),
        overrides=chosen(sets, strategy, params),
    )
    show(schedule, as_json, _print_added)


@app.command("list")
def list_schedules(as_json: AsJson = False) -> None:
    """Every schedule, with its next slot."""
    show(engine.list_schedules(), as_json, _print_schedules)


@app.command()
def history(name: str, as_json: AsJson = False) -> None:
    """A schedule's slots, oldest first."""
    show(engine.schedule_history(name), as_json, print_slots)


@app.command()
def pause(name: str, as_json: AsJson = False) -> None:
    """Let no slot fall due until the schedule is resumed."""
    show(engine.pause_schedule(name), as_json, lambda _: say(f"Paused {name}."))


@app.command()
def resume(name: str, as_json: AsJson = False) -> None:
    """Undo a pause."""
    schedule = engine.resume_schedule(name)
    show(schedule, as_json, lambda _: say(f"{name} is next due at {schedule.next_slot}."))


@app.command()
def remove(name: str, as_json: AsJson = False) -> None:
    """Remove a schedule and its history. Its runs and lessons stay."""
    show(engine.remove_schedule(name), as_json, _print_removed)


@app.command()
def report(name: str, as_json: AsJson = False) -> None:
    """How has it done, and is it getting better?"""
    show(engine.schedule_report(name), as_json, _print_report)


def _print_added(schedule: "engine.Schedule") -> None:
    say(f"Added {schedule.name}, first due at {schedule.next_slot}. `swarmdesk serve` runs it.")
    if schedule.watch:
        say(f"It trades on paper only, and records what it sees in {schedule.source}.")
    if schedule.keep:
        say(f"Slots before its latest {schedule.keep:,} are pruned (--keep).")


def _print_removed(schedule: "engine.Schedule") -> None:
    say(f"Removed {schedule.name}. Its runs and lessons stay.")
    if schedule.kind != "live":
        say(f"To go on with worlds that it has not seen, add it with --seed {schedule.next_seed}.")


def _print_schedules(schedules: list["engine.Schedule"]) -> None:
    if not schedules:
        say("There are no schedules. Add one with `swarmdesk schedule add NAME --every 1h`.")
        return
    table(
        ("Name", "When", "Kind", "Source", "Journal", "Next slot"),
        (
            (
                each.name,
                f"{each.cron} {each.timezone}" if each.cron else f"every {each.every}",
                each.kind,
                each.source,
                each.journal,
                each.next_slot or "paused",
            )
            for each in schedules
        ),
    )


def print_slots(slots: list["engine.Slot"], none: str = "No slot has run yet.") -> None:
    if not slots:
        say(none)
        return
    table(
        ("Slot", "Schedule", "Run", "Status"),
        (
            (each.slot, each.schedule, each.run_id, f"{each.status} {each.error}".strip())
            for each in slots
        ),
    )


def _print_report(report: "engine.ScheduleReport") -> None:
    schedule = report.schedule
    counts = ", ".join(f"{count:,} {status}" for status, count in report.slots.items())
    say(f"Schedule {schedule.name}. Slots: {counts or 'none yet'}.", "bold")
    say(world_in_words("live" if schedule.kind == "live" else "simulated"))
    if not report.runs:
        return
    if report.strategy:
        say(f"Strategy {report.strategy}")
    if report.skill:
        _print_trend(report)
    elif report.trend == "never scored":
        say("\nA what-if has no score. `swarmdesk runs show RUN` shows how opinion moved.", "bold")
    elif report.strategy:
        say(f"\nProfit is {dollars(report.pnl)}. No forecast has been scored.", "bold")
    else:
        say(f"\nNo market has been scored yet. Profit is {dollars(report.pnl)}.", "bold")
    _print_runs(report)


def _print_trend(report: "engine.ScheduleReport") -> None:
    skills = [
        estimate(each.value, each.interval) if each else "none"
        for each in (report.skill, report.earlier_skill, report.later_skill, report.change)
    ]
    thin = report.skill and not report.skill.interval
    counted = f"{report.unit} ({report.units})" if thin else f"events ({report.events})"
    verdict = against_the_market(report.verdict or "few", counted)
    say(f"\nSkill {skills[0]} over {report.units:,} {report.unit}: {verdict}.", "bold")
    say(f"Profit is {dollars(report.pnl)}.", "bold")
    say(f"Is it getting better? {report.trend.capitalize()}.", "bold")
    if report.change:
        say(f"Skill was {skills[1]} in the first half and {skills[2]} in the second.")
        say(f"The change is {skills[3]}.")


def _print_runs(report: "engine.ScheduleReport") -> None:
    lessons = f", with {report.lessons:,} lessons" if report.lessons or not report.strategy else ""
    heading(f"Latest runs (in all: {len(report.runs):,}{lessons})")
    width = 5 if report.strategy and not report.skill else None
    table(
        ("Slot", "Run", "Seed", "Ticks", "Profit", "Scored", "Skill")[:width],
        (
            (
                run.slot,
                run.run_id,
                run.seed,
                run.ticks,
                dollars(run.pnl),
                run.scored,
                estimate(run.skill, None),
            )[:width]
            for run in report.runs[-RUNS_SHOWN:]
        ),
    )
