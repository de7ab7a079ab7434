"""Checking exercise answers, in NumPy alone, for the notebook, the browser and the grader."""
