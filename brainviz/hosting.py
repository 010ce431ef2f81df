"""Whom the dashboard is served to."""

import os

HOST_VARIABLE = "BRAINVIZ_PUBLIC_HOST"


def is_public() -> bool:
    """Whether other machines can reach it. It then offers the bundled runs alone: no folders, uploads or training."""
    return bool(os.environ.get(HOST_VARIABLE))
