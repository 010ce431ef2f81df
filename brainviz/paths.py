"""Where the dashboard's own files and the user's workspace are."""

import os
from pathlib import Path

from platformdirs import user_data_path

from brainviz.errors import InputError
from brainviz.hosting import is_public

WORKSPACE_VARIABLE = "BRAINVIZ_WORKSPACE"

_PACKAGE = Path(__file__).resolve().parent
#: The folder with app.py, pages/ and pretrained/: inside the package once installed, beside it in a checkout.
BUNDLE = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parent
PRETRAINED = BUNDLE / "pretrained"


def workspace() -> Path:
    """The folder that holds the user's cohorts and runs. It may not exist yet. A public server has none."""
    if is_public():
        raise InputError("A public server has no workspace. Start brainviz on your own machine, without --host.")
    return Path(os.environ.get(WORKSPACE_VARIABLE) or user_data_path("brainviz")).expanduser().resolve()
