"""`doctor`."""

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson
from swarmdesk.cli.output import show, table


def doctor(as_json: AsJson = False) -> None:
    """Check the database, the lesson index and the models. Exit 1 if one has failed."""
    checks = engine.doctor()
    rows = [(each.name, each.status, f"{each.found}\n{each.remedy}".strip()) for each in checks]
    show(checks, as_json, lambda _: table(("", "", ""), rows))
    if any(check.status == "failed" for check in checks):
        raise typer.Exit(1)
