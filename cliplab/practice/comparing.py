"""When two answers count as the same. Each exercise picks one of `COMPARISONS` by name."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

# Wide enough for arithmetic done in float32, far too narrow for a wrong formula.
RELATIVE = 1e-3
OF_LARGEST = 1e-4
ABSOLUTE = 1e-6


def as_numbers(value: Any) -> np.ndarray | None:
    """A number, an array or nested lists of numbers as a float array; otherwise None."""
    if not _is_numeric(value):
        return None
    try:
        return np.asarray(value, dtype=float)
    except ValueError:  # rows of different lengths
        return None


def _is_numeric(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return all(map(_is_numeric, value))
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "bif"
    return isinstance(value, (int, float))


def close(actual: np.ndarray, target: np.ndarray) -> bool:
    """Equal within the tolerance. NaN and infinity match each other, for fingerprints' sake."""
    if actual.shape != target.shape:
        return False
    finite = np.isfinite(target)
    if not finite.all():
        return bool((np.isfinite(actual) == finite).all()) and close(actual[finite], target[finite])
    size = np.abs(target)
    allowed = RELATIVE * size + (OF_LARGEST * size.max(initial=0) + ABSOLUTE)
    return bool((np.abs(actual - target) <= allowed).all())


def same_numbers(actual: Any, target: Any, args: tuple = ()) -> bool:
    """A number, an array, or a tuple of them."""
    if isinstance(target, tuple):
        return (
            isinstance(actual, (list, tuple))
            and len(actual) == len(target)
            and all(map(same_numbers, actual, target))
        )
    mine, theirs = as_numbers(actual), as_numbers(target)
    return mine is not None and theirs is not None and close(mine, theirs)


def same_up_to_column_signs(actual: Any, target: Any, args: tuple = ()) -> bool:
    mine, theirs = as_numbers(actual), as_numbers(target)
    if mine is None or theirs is None or mine.shape != theirs.shape:
        return False
    return close(mine * np.where((mine * theirs).sum(axis=0) < 0, -1, 1), theirs)


def as_lists(value: Any) -> Any:
    """The value with every tuple and array in it turned into a list."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, (list, tuple)):
        return [as_lists(item) for item in value]
    if isinstance(value, dict):
        return {key: as_lists(item) for key, item in value.items()}
    return value


def same_data(actual: Any, target: Any, args: tuple = ()) -> bool:
    """Text, whole numbers, lists and dictionaries."""
    return bool(as_lists(actual) == as_lists(target))


def without_api_defaults(value: Any) -> Any:
    """Drop the entries that the Responses API fills in by itself."""
    if isinstance(value, list):
        return [without_api_defaults(item) for item in value]
    if isinstance(value, dict):
        return {
            key: without_api_defaults(item)
            for key, item in value.items()
            if (key, item) not in [("type", "message"), ("detail", "auto")]
        }
    return value


def same_request(actual: Any, target: Any, args: tuple = ()) -> bool:
    return same_data(without_api_defaults(as_lists(actual)), without_api_defaults(as_lists(target)))


def as_indices(value: Any, size: int) -> np.ndarray | None:
    """The value as integer positions in a sequence of `size` items; otherwise None."""
    if as_numbers(value) is None:
        return None
    array = np.asarray(value)
    if array.size and (array.dtype.kind != "i" or array.min() < 0 or array.max() >= size):
        return None
    return array.astype(int)


def same_ranking(actual: Any, target: Any, args: tuple) -> bool:
    """Column indices into the first argument, where equal scores may come in any order."""
    scores = args[0]
    mine, theirs = as_indices(actual, scores.shape[1]), as_indices(target, scores.shape[1])
    if theirs is None or theirs.ndim != 2 or len(theirs) != len(scores):
        return same_numbers(actual, target)
    if mine is None or mine.shape != theirs.shape:
        return False
    return all(
        (row[a] == row[b]).all() and len(set(a)) == len(set(b))
        for row, a, b in zip(scores, mine, theirs, strict=True)
    )


def split_fault(split: Any, groups: np.ndarray, test_fraction: float = 0.25, *_: Any) -> str:
    """What keeps `split` from being a valid grouped split, or "" if it is one."""
    parts = as_lists(split)
    if not isinstance(parts, list) or len(parts) != 2:
        return "Return two things: the training indices and the test indices."
    train, test = (as_indices(part, len(groups)) for part in parts)
    if any(part is not None and part.ndim == 2 and len(part) == 1 for part in (train, test)):
        return "Each part must be a 1-D array of row numbers, not a tuple or list that holds one."
    if train is None or test is None or train.ndim != 1 or test.ndim != 1:
        flags = isinstance(parts[0], list) and all(type(item) is bool for item in parts[0])
        kind = "True and False" if flags else "something else"
        return f"Each part must be a 1-D array of row numbers, but yours hold {kind}."
    if sorted([*train, *test]) != list(range(len(groups))):
        return "Every row must appear exactly once, in one part or the other."
    if set(groups[train]) & set(groups[test]):
        return "A group has rows on both sides of the split."
    count, held_out = len(set(groups)), len(set(groups[test]))
    wanted = math.ceil(test_fraction * count)
    if held_out != wanted:
        return f"The test part has {held_out} of the {count} groups, and should have {wanted}."
    return ""


def same_split(actual: Any, target: Any, args: tuple) -> bool:
    """Any two valid splits are the same, and so are two with the same fault."""
    return split_fault(actual, *args) == split_fault(target, *args)


COMPARISONS: dict[str, Callable[[Any, Any, tuple], bool]] = {
    "numbers": same_numbers,
    "columns up to sign": same_up_to_column_signs,
    "data": same_data,
    "request": same_request,
    "ranking": same_ranking,
    "grouped split": same_split,
}
