"""`scenario`."""

import typer

app = typer.Typer()
