"""`experiment`, `tune` and `diagnose`."""

import typer

app = typer.Typer()
