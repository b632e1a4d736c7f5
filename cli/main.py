"""The `swarmdesk` command."""

import logging
import sys

import typer

from swarmdesk.cli import (
    experiments,
    explain,
    interview,
    launch,
    lessons,
    opinion,
    packs,
    reports,
    runs,
    scenarios,
    schedules,
)
from swarmdesk.cli.output import CONTROL
from swarmdesk.core.errors import InputError

app = typer.Typer(
    help="A laboratory and paper-trading service for prediction markets.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(launch.simulate)
app.command()(launch.backtest)
app.command()(explain.explain)
app.command()(schedules.serve)
for module in (interview, opinion, scenarios, packs, experiments, reports):
    app.add_typer(module.app)
app.add_typer(runs.app, name="runs")
app.add_typer(lessons.app, name="lessons")
app.add_typer(schedules.app, name="schedule")


def main() -> None:
    log = logging.getLogger("swarmdesk")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app()
    except InputError as error:
        print(f"Error: {CONTROL.sub(' ', str(error))}", file=sys.stderr)
        sys.exit(2)
