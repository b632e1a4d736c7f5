"""`opinion`."""

import typer

app = typer.Typer()
