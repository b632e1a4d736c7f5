"""The one error that users see without a traceback."""


class InputError(ValueError):
    """Bad usage or input. The message names the cause and, where it can, the fix."""
