"""The command that opens the dashboard."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import brainviz
from brainviz import terminal
from brainviz.errors import InputError

app = typer.Typer()

Port = Annotated[int | None, Option(min=1, max=65535, help="The port on this machine; by default the first free one.")]
Workspace = Annotated[Path | None, Option(metavar="DIR", help="The folder for your cohorts and runs.")]
Runs = Annotated[list[Path] | None, Option("--run", metavar="RUN", help="A run to open, from anywhere. Repeatable.")]
Host = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Serve other machines at this IP address, with the bundled simulated runs alone."),
]
Names = Annotated[
    list[str] | None, Option("--name", metavar="NAME", help="With --host, a name that visitors type. Repeatable.")
]


def root(
    context: typer.Context,
    port: Port = None,
    workspace: Workspace = None,
    runs: Runs = None,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        terminal.say(f"brainviz {brainviz.__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        serve(port, workspace, runs)
    elif port or workspace or runs:
        raise InputError("--port, --workspace and --run go after `serve`, or stand without a command.")


@app.command()
def serve(
    port: Port = None, workspace: Workspace = None, runs: Runs = None, host: Host = None, names: Names = None
) -> None:
    """Open the dashboard, for this machine only unless you give --host."""
    from brainviz.serve import serve

    serve(port, workspace, [brainviz.open_run(run).path for run in runs or ()], host, names or ())
