"""Tell a change of mind from an experiment that happens to reuse a name which an answer needs."""

import ast
from types import FunctionType, ModuleType
from typing import Any

from cliplab.practice.answers import names_bound
from cliplab.practice.calling import global_names

LIBRARIES = ("numpy", "scipy", "sklearn")


def is_accident(node: ast.stmt, name: str, old: Any, namespace: dict[str, Any]) -> bool:
    """Whether ``node``, which has just replaced ``old``, was not meant to change any function.

    Examples: ``norm = norm(x)``, ``for eps in ...``, or importing SciPy's ``softmax`` to compare.
    """
    new = namespace.get(name, old)
    if isinstance(node, ast.ImportFrom):
        return (node.module or "").partition(".")[0] in LIBRARIES and _is_own(old, namespace)
    is_loop_variable = isinstance(node, ast.For) and name in names_bound(node.target)
    return (is_loop_variable or (_is_tool(old) and not _is_tool(new))) and any(
        _is_own(value, namespace) and name in global_names(value.__code__)
        for value in namespace.values()
    )


def _is_tool(value: Any) -> bool:
    return callable(value) or isinstance(value, ModuleType)


def _is_own(value: Any, namespace: dict[str, Any]) -> bool:
    return isinstance(value, FunctionType) and value.__globals__ is namespace
