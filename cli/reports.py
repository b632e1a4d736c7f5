"""The `report` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from swarmdesk.cli.options import AsJson
from swarmdesk.cli.output import say, show
from swarmdesk.core.collector import collect_seldom

if TYPE_CHECKING:
    from swarmdesk.report.document import Written

app = typer.Typer()


@app.command()
def report(
    run: Annotated[
        str,
        typer.Argument(
            metavar="RUN", help="A run's or an experiment's id, a unique prefix of one, or 'last'."
        ),
    ] = "last",
    other: Annotated[str | None, typer.Argument(help="A run to set beside it.")] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")] = Path(
        "report.html"
    ),
    as_json: AsJson = False,
) -> None:
    """Write one HTML file that opens offline."""
    collect_seldom()
    from swarmdesk.report.document import write_report

    show(write_report(run, out, other), as_json, _print_written)


def _print_written(written: "Written") -> None:
    say(f"Wrote {written.path} ({written.bytes / 1e6:.1f} MB). Open it in a browser:", "bold")
    say(written.path.resolve().as_uri())
    for note in written.left_out:
        say(note)
