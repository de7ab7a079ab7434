"""The file that a student hands in: Python source, cut into cells by `# %%` lines."""

import ast
import itertools
from collections.abc import Iterable
from pathlib import Path

HEADER = "# cliplab answers, format 1"


def answers_file(cells: Iterable[tuple[str, str]]) -> str:
    """Join (label, source) pairs. The grader reads each cell alone, so a broken one costs itself."""
    return "\n\n".join([HEADER, *(f"# %% {label}\n{code.rstrip()}\n" for label, code in cells)])


def save_new(text: str, folder: Path, stem: str) -> Path:
    """Write `stem.py`, or `stem_2.py` and so on. No existing file is ever changed."""
    content, newest = text.encode(), None
    for number in itertools.count(1):
        path = folder / (f"{stem}.py" if number == 1 else f"{stem}_{number}.py")
        if not path.exists():
            break
        newest = path
    if newest and newest.is_file() and newest.read_bytes() == content:
        return newest
    with path.open("xb") as file:
        file.write(content)
    return path


def names_bound(node: ast.AST) -> set[str]:
    """The global names that a top-level statement defines."""
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        return {node.name}
    if isinstance(node, ast.alias):
        return {node.asname or node.name.partition(".")[0]}
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return {node.id}
    if isinstance(node, (ast.Lambda, ast.comprehension)):
        return set()
    return set().union(*map(names_bound, ast.iter_child_nodes(node)))
