"""The two kinds of trouble: one that stops the command, and one that a submission causes."""


class UsageError(Exception):
    """The command cannot go on. The message says what the instructor can do about it."""


class Unreadable(Exception):
    """A student's file cannot be graded. The message names the cause."""
