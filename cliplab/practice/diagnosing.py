"""What can be said about a wrong answer that matches no known mistake."""

import re
from fractions import Fraction
from typing import Any

import numpy as np

from cliplab.practice import comparing
from cliplab.practice.calling import Outcome
from cliplab.practice.codec import COMPLEX, Opaque
from cliplab.practice.comparing import as_lists, as_numbers, close
from cliplab.practice.suite import Case, Suite, notebook_of

NO_MODULE = (
    "That module is not here. In the browser you can import only NumPy and the standard library, "
    "and no exercise needs more."
)
ROUNDED = "You rounded your answer. The examples round only for printing: return every digit."
# The first pattern that is found in the error's message, or else its class, gives the advice.
MESSAGE_ADVICE = {
    r"bitwise_xor|operand type\(s\) for \^": "In Python a power is written `x ** 2`, not `x ^ 2`.",
    r"float\d*' object cannot be interpreted as an integer|indices must be integers.*(float|None)"
    r"|only integers, slices|must be of integer|or a single integer, got": (
        "A size or an index must be an integer. `/` and `np.ceil` give floats, even for whole "
        "numbers: use `//`, or `int(...)`."
    ),
    r"arrays can be converted to Python scalars": (
        "The functions of `math`, and `float`, take one number. For an array use NumPy's, such as "
        "`np.exp`."
    ),
    r"truth value of an array": (
        "`if`, `and`, `or` and Python's `max` compare single values. For arrays use `np.where`, "
        "`&`, `|` and `.max(axis=...)`."
    ),
    r"math range error": (
        "`math.exp` overflows above 709. In a softmax, subtract each row's maximum first; the "
        "hints say how to keep the exponent small."
    ),
    r"math domain error|expected a positive input": (
        "Look for the logarithm of zero, or of a negative number. A tiny probability rounds to 0."
    ),
    r"positional argument": "Check the arguments of that call, and keep the stub's parameters.",
}
ERROR_ADVICE = {
    "NameError": "Check the spelling, and that the name has been defined or imported.",
    "ModuleNotFoundError": NO_MODULE,
    "NotImplementedError": "Delete the line `raise NotImplementedError`, wherever it remains.",
    "ValueError": "If shapes are named, print the `.shape` of each array on that line.",
    "IndexError": "Check which axis you index, and how long it is.",
    "TypeError": "Check the kind of each value on that line: `print(type(x))` shows it.",
    "RecursionError": "The function calls itself without end.",
}


def diagnose(suite: Suite, failures: list[tuple[Case, Outcome]]) -> str:
    """Describe the first of the failed public cases; the others help to spot a pattern."""
    case, outcome = failures[0]
    actual, expected = outcome.value, case.expected.value
    if outcome.stopped:
        return outcome.stopped
    if case.expected.error:
        return f"For this input your function should raise `{case.expected.error}`."
    if outcome.error:
        missing = re.search(r"NameError: name '(\w+)' is not", outcome.traceback)
        if missing and missing[1] in notebook_of():
            return (
                f"You call `{missing[1]}`, which is not defined here. Do that exercise first, "
                "and run it. If it is in another notebook, copy your function into this one."
            )
        found = (text for key, text in MESSAGE_ADVICE.items() if re.search(key, outcome.traceback))
        advice = next(found, ERROR_ADVICE.get(outcome.error, ""))
        return f"Your code stopped with an error, shown below. {advice}".strip()
    if actual is None:
        printing = " Printing a value does not return it." if outcome.printed else ""
        return f"Your function returned `None`. Is a `return` missing?{printing}"
    if comparing.COMPARISONS[suite.comparison](actual, expected, case.call.args):
        return _side_effect(suite, outcome)
    if f"<{COMPLEX}>" in repr(actual):
        return (
            "Your answer holds complex numbers, and should be real. Look for the root of a "
            "negative number, or for `np.linalg.eig`: `eigh` and `svd` always give real results."
        )
    if is_rounded(suite, failures[:1]):
        return ROUNDED
    if suite.comparison == "grouped split":
        return comparing.split_fault(actual, *case.call.args)
    if suite.comparison == "data":
        return _data_difference(as_lists(actual), as_lists(expected), "result")
    if suite.comparison == "request":
        plain = comparing.without_api_defaults
        return _data_difference(plain(as_lists(actual)), plain(as_lists(expected)), "result")
    if isinstance(expected, tuple):
        return _tuple_difference(actual, expected)
    if fault := _form_difference(actual, expected):
        return fault
    if suite.comparison == "ranking" and np.asarray(actual).dtype.kind != "i":
        return "Indices must be integers, but your array has another type."
    return _pattern(failures) or "The form of your answer is right, but the value is not."


def is_rounded(suite: Suite, runs: list[tuple[Case, Outcome]]) -> bool:
    """Whether these outcomes are the expected numbers, cut to two, three or four decimals."""
    actual = _flat([outcome.value for _, outcome in runs])
    expected = _flat([case.expected.value for case, _ in runs])
    if actual is None or expected is None or actual.shape != expected.shape:
        return False
    if suite.comparison == "columns up to sign":
        actual, expected = np.abs(actual), np.abs(expected)
    error = np.abs(actual - expected).max(initial=0)
    return any(
        1e-5 < error < 0.51 * 10.0**-digits and np.allclose(actual, actual.round(digits), 1e-7, 0)
        for digits in (2, 3, 4)
    )


def _flat(value: Any) -> np.ndarray | None:
    """Every number in `value`, in order, or None if it holds anything else."""
    if (numbers := as_numbers(value)) is not None:
        return numbers.ravel()
    if not isinstance(value, (list, tuple)):
        return None
    parts = [part for part in map(_flat, value) if part is not None]
    return np.concatenate(parts) if len(parts) == len(value) else None


def _side_effect(suite: Suite, outcome: Outcome) -> str:
    if outcome.varies:
        return "Two calls with the same arguments gave different answers."
    if outcome.ignores_seed:
        return "Different seeds all gave the same answer."
    names = [f"`{name}`" for i, name in enumerate(suite.parameters) if i in outcome.changed]
    return (
        f"The value is right, but your function changed its input {' and '.join(names)}. "
        "`x -= y` and `x[i] = y` write into the caller's array; `x = x - y` makes a new one."
    )


def _kind(value: Any) -> str:
    if isinstance(value, Opaque):
        return value.description
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}" if value.ndim else "a single value"
    if isinstance(value, (list, tuple)):
        return f"a {type(value).__name__} of length {len(value)}"
    names = {str: "a string", dict: "a dictionary", bytes: "bytes", type(None): "`None`"}
    return names.get(type(value), "a single number")


def _form_difference(actual: Any, expected: Any) -> str:
    mine, theirs = as_numbers(actual), np.asarray(expected, dtype=float)
    if mine is None:
        return f"The type is wrong: expected {_kind(expected)} but got {_kind(actual)}."
    if mine.shape != theirs.shape:
        swapped = " The axes are swapped." if mine.shape == theirs.shape[::-1] else ""
        return f"The shape is wrong: expected {_kind(expected)} but got {_kind(actual)}.{swapped}"
    if not np.isfinite(mine).all():
        return (
            "Your answer contains NaN or infinity. Look for a division by zero, the logarithm of "
            "zero or of a negative number, or `np.exp` of a large number."
        )
    return ""


def _tuple_difference(actual: Any, expected: tuple) -> str:
    if not isinstance(actual, (list, tuple)) or len(actual) != len(expected):
        return f"Expected {_kind(expected)} but got {_kind(actual)}."
    for number, (mine, theirs) in enumerate(zip(actual, expected, strict=True), start=1):
        if not comparing.same_numbers(mine, theirs):
            fault = _form_difference(mine, theirs) or "Its form is right, but its value is not."
            return f"Look at item {number} of what you return. {fault}"
    return ""


def _data_difference(actual: Any, expected: Any, path: str) -> str:
    if type(actual) is not type(expected) or _kind(actual) != _kind(expected):
        return f"`{path}` should be {_kind(expected)} but is {_kind(actual)}."
    if isinstance(expected, dict) and actual.keys() != expected.keys():
        return f"`{path}` should have the keys {list(expected)} but has {str(list(actual))[:200]}."
    if isinstance(expected, (dict, list)):
        keys = expected if isinstance(expected, dict) else range(len(expected))
        key = next(key for key in keys if actual[key] != expected[key])
        return _data_difference(actual[key], expected[key], f"{path}[{key!r}]")
    return f"`{path}` should be {repr(expected)[:200]} but is {repr(actual)[:200]}."


def _pattern(failures: list[tuple[Case, Outcome]]) -> str:
    """A constant answer, factor or offset. One pair of numbers always has a ratio, so ask more."""
    pairs = [
        (mine.ravel(), theirs.ravel())
        for case, outcome in failures
        if (mine := as_numbers(outcome.value)) is not None
        and (theirs := as_numbers(case.expected.value)) is not None
        and mine.shape == theirs.shape
        and np.isfinite(mine).all()
    ]
    actual, expected = (np.concatenate(side) for side in zip(*pairs, strict=True))
    if len(np.unique(expected.round(3))) < 3:
        return ""
    if np.ptp(actual) == 0:
        return f"Your function gives {actual[0]:.4g}, whatever the input."
    factor, offset = actual @ expected / (expected @ expected), np.mean(actual - expected)
    if not np.isfinite(factor):
        return ""
    if abs(factor - 1) > 0.01 and close(actual, factor * expected):
        if abs(factor + 1) < 1e-3:
            return "Your answer has the right size and the wrong sign."
        simple = Fraction(factor).limit_denominator(12)
        shown = str(simple) if abs(simple - factor) < 1e-4 * abs(factor) < 1 else f"{factor:.4g}"
        return f"Your answer is {shown} times the expected one: look for a constant factor."
    if abs(offset) > 0.01 and close(actual - offset, expected):
        return f"Your answer differs from the expected one by a constant, {offset:+.4g}."
    return ""
