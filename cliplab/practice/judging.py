"""The judge's side: turn a suite and the outcomes of its calls into a `Result`."""

import pprint
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cliplab.practice.calling import Outcome
from cliplab.practice.comparing import COMPARISONS, as_numbers
from cliplab.practice.diagnosing import ROUNDED, diagnose, is_rounded
from cliplab.practice.result import GroupScore, Result, Trial
from cliplab.practice.suite import EXAMPLES, Case, Fingerprint, Suite

MAX_SHOWN = 1500  # characters of one value
MAX_BYTES_SHOWN = 16
ONLY_HIDDEN = (
    "Your function passes the practice cases but not all of the graded ones, which are of the same "
    "kinds with other numbers. Look for something that holds only for particular inputs."
)


def matches(suite: Suite, case: Case, outcome: Outcome, target: Outcome) -> bool:
    """Whether `outcome` is, for the purposes of this case, the same as `target`."""
    if outcome.stopped or outcome.error or target.error:
        return not outcome.stopped and outcome.error == target.error
    if outcome.varies or target.varies:
        return outcome.varies == target.varies
    if outcome.ignores_seed != target.ignores_seed:
        return False
    if suite.watches_inputs(case) and bool(outcome.changed) != bool(target.changed):
        return False
    with np.errstate(all="ignore"):
        return COMPARISONS[suite.comparison](outcome.value, target.value, case.call.args)


def unanswered(suite: Suite, message: str = "") -> Result:
    """The result for a function that is missing or could not be loaded."""
    groups = tuple(GroupScore(g.name, g.about, g.points, False, g.edge) for g in suite.groups)
    message = message or f"There is no function called `{suite.name}` yet."
    return Result(suite.name, suite.title, groups, attempted=False, message=message)


def judge(
    suite: Suite, outcomes: Sequence[Outcome], earlier: Mapping[str, Result] | None = None
) -> Result:
    """Score one outcome per case. `earlier` holds the student's results on other exercises."""
    runs = list(zip(suite.cases, outcomes, strict=True))
    passes = [matches(suite, case, outcome, case.expected) for case, outcome in runs]
    failures = [run for run, passed in zip(runs, passes, strict=True) if not passed]
    failed_groups = {case.group for case, _ in failures if case.scored}
    groups = tuple(
        GroupScore(g.name, g.about, g.points, g.name not in failed_groups, g.edge)
        for g in suite.groups
    )
    examples = tuple(
        _trial(suite, case, outcome, passed)
        for (case, outcome), passed in zip(runs, passes, strict=True)
        if case.group == EXAMPLES
    )
    result = Result(suite.name, suite.title, groups, examples=examples)
    if not failures:
        return result
    if all(o.error == "NotImplementedError" and not o.uses for o in outcomes):
        return unanswered(
            suite, "Not started: replace the line `raise NotImplementedError` with your code."
        )

    public = [(case, outcome) for case, outcome in failures if case.public]
    known, explained = _known_mistake(suite, outcomes, passes)
    if known:
        result = replace(result, mistake=f"{suite.name}.{known.id}", message=known.message)
        public = [runs[i] for i in explained if suite.cases[i].public] or public
    elif public:
        with np.errstate(all="ignore"):
            result = replace(result, message=diagnose(suite, public))
    else:
        rounded = is_rounded(suite, [(case, outcome) for case, outcome in runs if case.public])
        advice = ROUNDED if rounded else ONLY_HIDDEN
        result = replace(result, message=failures[0][1].stopped or advice)
    return replace(
        result,
        cause=_cause(result, outcomes[0].uses, earlier or {}),
        counterexample=_trial(suite, *public[0], passed=False) if public else None,
    )


def _known_mistake(
    suite: Suite, outcomes: Sequence[Outcome], passes: list[bool]
) -> tuple[Fingerprint | None, list[int]]:
    """The mistake that explains every failure, or else too many for chance; and those cases."""
    best: tuple[Fingerprint | None, list[int]] = None, []
    for mark in suite.fingerprints:
        # An answer that writes into its input may happen to write back the same numbers.
        if any(passes[i] and not target.changed for i, target in mark.outcomes.items()):
            continue
        explained = [
            i for i, target in mark.outcomes.items() if _explains(suite, i, outcomes[i], target)
        ]
        telling = sum(_is_telling(mark.outcomes[i]) for i in explained)
        complete = len(explained) == passes.count(False)
        convincing = telling >= 3 and 3 * len(explained) >= 2 * len(mark.outcomes)
        if (complete or convincing) and len(explained) > len(best[1]):
            best = mark, explained
    return best


def _explains(suite: Suite, position: int, outcome: Outcome, target: Outcome) -> bool:
    """Changing an input, or ignoring the seed, as well does not hide a mistake in the value."""
    outcome = outcome if target.changed else replace(outcome, changed=())
    outcome = outcome if target.ignores_seed else replace(outcome, ignores_seed=False)
    return matches(suite, suite.cases[position], outcome, target)


def _is_telling(outcome: Outcome) -> bool:
    """Errors, NaN and zeros have too many causes to point at one."""
    numbers = as_numbers(outcome.value)
    return not outcome.error and (
        numbers is None or bool(np.isfinite(numbers).all() and numbers.any())
    )


def _cause(result: Result, uses: tuple[str, ...], earlier: Mapping[str, Result]) -> str:
    """The first exercise that this answer calls and whose failure could explain this one."""
    failed_here = {group.name for group in result.groups if not group.passed}
    for name, other in earlier.items():
        if (
            name in uses
            and name != result.name
            and any(not g.passed and (not g.edge or g.name in failed_here) for g in other.groups)
        ):
            return name
    return ""


def _trial(suite: Suite, case: Case, outcome: Outcome, passed: bool) -> Trial:
    named = zip(suite.parameters, case.call.args, strict=False)
    inputs = "\n".join(_labelled(f"{name} = ", value) for name, value in named)
    expected = case.expected.error or show(case.expected.value)
    if suite.comparison == "grouped split":
        expected += "\nor any other valid split"
    actual = outcome.stopped or outcome.traceback or show(outcome.value)
    if not passed and outcome.changed and suite.watches_inputs(case):
        actual += "\n(and an input was changed)"
    if outcome.varies:
        actual += "\n(and something else when called again)"
    if outcome.ignores_seed:
        actual += "\n(and the same for other seeds)"
    return Trial(passed, inputs, expected, actual, outcome.printed)


def _labelled(label: str, value: Any) -> str:
    return label + show(value).replace("\n", "\n" + " " * len(label))


def show(value: Any) -> str:
    """A value as a student would like to read it."""
    if isinstance(value, np.ndarray) and value.ndim:
        text = np.array2string(value, precision=4, suppress_small=True, separator=", ")
    elif isinstance(value, np.ndarray):
        text = show(value.item())
    elif isinstance(value, tuple) and any(isinstance(item, np.ndarray) for item in value):
        text = "(" + ",\n".join(map(show, value)).replace("\n", "\n ") + ")"
    elif isinstance(value, bytes) and len(value) > MAX_BYTES_SHOWN:
        text = f"{value[:MAX_BYTES_SHOWN]!r} … ({len(value)} bytes)"
    elif isinstance(value, float):
        text = str(float(f"{value:.5g}"))
    else:
        text = pprint.pformat(value, width=70, sort_dicts=False)
    return text if len(text) <= MAX_SHOWN else text[:MAX_SHOWN] + " …"
