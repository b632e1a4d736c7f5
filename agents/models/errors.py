"""The two ways in which asking a model can go wrong."""

from swarmdesk.core.errors import InputError


class NoAnswer(Exception):
    """This turn has failed, and the run goes on."""


class Halted(InputError):
    """No further call can be made, so the run stops. It can be resumed."""
