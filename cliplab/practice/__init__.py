"""Checking exercise answers, in NumPy alone, for the notebook, the browser and the grader."""

from cliplab.practice.notebook import check, ready, submit

__all__ = ["check", "ready", "submit"]
