"""`interview`."""

import typer

app = typer.Typer()
