"""The ``brainviz`` command."""

import sys

import typer

from brainviz import terminal
from brainviz.commands import cohorts, images, people, serving, training
from brainviz.errors import InputError

app = typer.Typer(
    help="Alzheimer's connectomics. With no command, opens the dashboard.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback(invoke_without_command=True)(serving.root)
for _module in (serving, cohorts, images, training, people):
    app.add_typer(_module.app)


def main() -> None:
    try:
        app(prog_name="brainviz")
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error}. Check the path, its permissions and the free space on the disk.")


def _fail(message: str) -> None:
    terminal.say(f"Error: {message}", error=True)
    sys.exit(2)
