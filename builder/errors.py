"""The error that `clip-book` shows as a message, with no traceback."""


class BuildError(Exception):
    """The build cannot go on; the message says why and what to do."""
