"""The exercise pages' entry points: source text in, feedback out."""

import ast
import contextlib
import json
import linecache
from collections.abc import Mapping
from typing import Any

from cliplab.practice import rendering
from cliplab.practice.answers import answers_file, names_bound
from cliplab.practice.calling import CappedText, failure, global_names
from cliplab.practice.judging import unanswered
from cliplab.practice.rendering import Listing, Panel
from cliplab.practice.scoring import score_one
from cliplab.practice.suite import notebook_of, practice_suite

NEXT_STEP = "Now press Submit: it also tries harder cases."


def respond(name: str, source: str, mode: str, others: Mapping[str, str] | None = None) -> dict:
    """Feedback on `source` as the answer to `name`; `mode` is "run" or "submit".

    `others` maps exercise names to the student's saved answers, which this one may call.
    """
    if mode not in ("run", "submit"):
        raise ValueError(f"mode must be 'run' or 'submit', not {mode!r}")
    suite = practice_suite(name)
    saved = {key: others[key] for key in notebook_of() if others and key in others and key != name}
    namespace: dict[str, Any] = {"__name__": "answers"}
    for other in _needed(source, saved):
        _load(other, saved[other], namespace)
    namespace.pop(name, None)
    error, printed = _load(name, source, namespace)

    function = namespace.get(name)
    result = score_one(name, function) if callable(function) else unanswered(suite)
    panels = [Panel("todo", "Your code printed", [Listing(printed)])] if printed else []
    if error:
        panels.append(Panel("fail", "Your code stopped with an error", [Listing(error)]))
    if callable(function) or not error:
        examples = rendering.examples_panel(result, NEXT_STEP)
        panels.append(examples if mode == "run" else rendering.score_panel(result))
    panels += _clashes(source, saved)
    return {
        "html": rendering.as_html(panels),
        "text": rendering.as_text(panels),
        "passed": result.examples_passed if mode == "run" else result.passed,
        "score": result.score if mode == "submit" else None,
        "possible": result.possible,
        "mistake": "" if mode == "run" and result.examples_passed else result.mistake,
    }


def respond_json(request: str) -> str:
    """`respond` for JavaScript: its arguments as a JSON object, its reply as another."""
    return json.dumps(respond(**json.loads(request)))


def download(answers: Mapping[str, str]) -> str:
    """The text of the file to hand in, from the saved answers by exercise name."""
    return answers_file((name, answers[name]) for name in notebook_of() if name in answers)


def _load(name: str, source: str, namespace: dict[str, Any]) -> tuple[str, str]:
    """Run each statement, going on after an error. Return the first error and what was printed."""
    filename = f"<{name}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    errors, printed = [], CappedText()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        try:
            statements = ast.parse(source, filename).body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            return failure(error, namespace).traceback, ""
        for statement in statements:
            try:
                exec(compile(ast.Module([statement], []), filename, "exec"), namespace)
            except (Exception, SystemExit) as error:
                errors.append(failure(error, namespace).traceback)
    return (errors[0] if errors else ""), printed.getvalue()


def _survey(source: str) -> tuple[dict[str, ast.stmt], frozenset[str]]:
    """The statement that defines each name in `source`, and the global names that it reads."""
    try:
        tree = ast.parse(source)
        reads = global_names(compile(tree, "<answer>", "exec"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}, frozenset()
    return {name: node for node in tree.body for name in names_bound(node)}, reads


def _needed(source: str, saved: Mapping[str, str]) -> list[str]:
    """The saved answers that `source` relies on. A fault in any other cannot disturb it."""
    surveys = {name: _survey(text) for name, text in saved.items()}
    needed: set[str] = set()
    waiting = [_survey(source)]
    while waiting:
        defines, reads = waiting.pop()
        for missing in reads - defines.keys():
            homes = [name for name in saved if missing in surveys[name][0]]
            if homes and homes[-1] not in needed:
                needed.add(homes[-1])
                waiting.append(surveys[homes[-1]])
    return [name for name in saved if name in needed]


def _clashes(source: str, saved: Mapping[str, str]) -> list[Panel]:
    """Warn of a function defined in two answers, since the file to hand in keeps only the last."""
    mine = _survey(source)[0]
    notes: list[rendering.Block] = [
        f"`{name}` is defined differently in your answer to `{other}`. All your answers are "
        "handed in as one file, where the last definition wins, so rename or delete one of them."
        for other, text in saved.items()
        for name, node in _survey(text)[0].items()
        if name in mine
        and isinstance(node, ast.FunctionDef)
        and ast.dump(node) != ast.dump(mine[name])
    ]
    return [Panel("fail", "One name, two meanings", notes)] if notes else []
