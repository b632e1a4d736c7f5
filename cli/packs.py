"""`fetch`, `import` and `pack`."""

import typer

app = typer.Typer()
