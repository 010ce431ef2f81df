"""The errors that a user can mend. Commands and pages show their message and no traceback."""


class InputError(ValueError):
    """Bad data or settings. The message names the file or subject, the cause and the fix."""


class RunError(InputError):
    """A run folder that is missing, unfinished, damaged or in use."""
