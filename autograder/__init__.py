"""Grade a class: read each submission, run it confined, compare, and report."""
