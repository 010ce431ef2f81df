"""The command that turns images into time series."""

import typer

app = typer.Typer()
