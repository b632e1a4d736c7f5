"""The `swarmdesk` command."""

import io
import logging
import sys
from typing import NoReturn

import typer

from swarmdesk.cli import (
    ask,
    doctor,
    experiments,
    explain,
    feed,
    interview,
    launch,
    lessons,
    opinion,
    packs,
    reports,
    runs,
    scenarios,
    schedules,
    service,
)
from swarmdesk.cli.output import print_error
from swarmdesk.core.errors import InputError
from swarmdesk.core.host import stop_telemetry

app = typer.Typer(
    help="A laboratory and paper-trading service for prediction markets.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(launch.simulate)
app.command()(launch.backtest)
app.command()(explain.explain)
app.command()(feed.feed)
app.command()(ask.ask)
app.command()(launch.prompt)
app.command()(doctor.doctor)
app.command()(service.serve)
schedules.app.command()(service.run_due)
for module in (interview, opinion, scenarios, packs, experiments, reports):
    app.add_typer(module.app)
app.add_typer(runs.app, name="runs")
app.add_typer(lessons.app, name="lessons")
app.add_typer(schedules.app, name="schedule")


def main() -> None:
    stop_telemetry()
    if isinstance(sys.stdout, io.TextIOWrapper):  # an ASCII terminal has no ¢
        sys.stdout.reconfigure(errors="replace")
    log = logging.getLogger("swarmdesk")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app()
    except InputError as error:
        _fail(str(error), 2)
    except Exception as error:
        from sqlalchemy.exc import DatabaseError  # only now, since `--help` must be quick

        if isinstance(error, DatabaseError):
            _fail(f"The database failed: {error.orig}. `swarmdesk doctor` may say why.", 1)
        if isinstance(error, OSError):
            _fail(str(error), 1)
        raise


def _fail(cause: str, status: int) -> NoReturn:
    print_error(cause)
    sys.exit(status)
