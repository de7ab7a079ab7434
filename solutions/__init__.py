"""The exercises, one module each. Students never receive this package.

A module whose name does not start with an underscore defines `exercise`, and is found by itself.
"""

import functools
import importlib
import pkgutil

from solutions._exercise import Exercise
from solutions._notebooks import NOTEBOOKS

__all__ = ["NOTEBOOKS", "Exercise", "catalogue", "standalone_solution"]


@functools.cache
def catalogue() -> dict[str, Exercise]:
    """Every exercise by name, in course order."""
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]
    exercises = [importlib.import_module(f"{__name__}.{name}").exercise for name in names]
    for name, exercise in zip(names, exercises, strict=True):
        exercise.validate(name)
    exercises.sort(key=lambda e: (list(NOTEBOOKS).index(e.notebook), e.position, e.name))
    return {exercise.name: exercise for exercise in exercises}


def standalone_solution(name: str) -> str:
    """The reference answer's source, after that of the earlier exercises which it calls."""
    exercises = catalogue()
    return "\n\n\n".join(exercises[each].solution for each in [*exercises[name].needs, name])
