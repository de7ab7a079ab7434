"""The student's side: call a function on one case's inputs and record what happened.

Nothing here needs, or sees, an expected value.
"""

import builtins
import contextlib
import copy
import dis
import functools
import inspect
import io
import json
import linecache
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from cliplab.practice import codec
from cliplab.practice.comparing import as_lists

MAX_TEXT = 2000  # characters kept of an error, or of what one call printed
MAX_FRAMES = 5
MAX_NAMES = 100
OTHER_SEEDS = 5  # so many that a right answer cannot give one result for them all by chance


@dataclass(frozen=True)
class Call:
    """One case's inputs. They are passed by position, so students may rename parameters."""

    args: tuple
    seeded: bool = False  # the last argument is a seed: call again with it, and with others

    def to_bytes(self) -> bytes:
        return codec.dumps((self.args, self.seeded))

    @classmethod
    def from_bytes(cls, raw: bytes) -> "Call":
        return cls(*codec.loads(raw))


@dataclass(frozen=True)
class Outcome:
    """What one call did, as plain data."""

    value: Any = None
    error: str = ""  # name of the built-in class of the exception
    traceback: str = ""
    changed: tuple[int, ...] = ()  # positions of the arguments that the call modified
    varies: bool = False  # the same seed gave another answer
    ignores_seed: bool = False  # other seeds gave the same answer
    printed: str = ""
    uses: tuple[str, ...] = ()  # the student's other functions that this one refers to
    stopped: str = ""  # why there is no outcome; set by the grader, never read from bytes

    def to_plain(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in _FIELDS}
        fields.update(changed=list(self.changed), uses=list(self.uses))
        return {"value": codec.encode(self.value)} | {k: v for k, v in fields.items() if v}

    @classmethod
    def from_plain(cls, data: Any) -> "Outcome":
        if not isinstance(data, dict) or not data.keys() <= {"value", *_FIELDS}:
            raise codec.CodecError("not an outcome")
        fields = {name: codec.decode(item) for name, item in data.items()}
        for name in fields.keys() - {"value"}:
            kind, item = _FIELDS[name], fields[name]
            if name in ("changed", "uses"):
                valid = type(item) is list and all(type(each) is kind for each in item)
                fields[name] = tuple(item[:MAX_NAMES]) if valid else ()
            else:
                valid = type(item) is kind and len(str(item)) <= MAX_TEXT
            if not valid:
                raise codec.CodecError(f"bad {name} in an outcome")
        return cls(**fields)

    def to_bytes(self) -> bytes:
        return json.dumps(self.to_plain(), separators=(",", ":")).encode()

    @classmethod
    def from_bytes(cls, raw: bytes) -> "Outcome":
        """Read untrusted bytes, raising `CodecError` unless they are an outcome."""
        return cls.from_plain(codec.parse(raw))


_FIELDS = {
    "error": str,
    "traceback": str,
    "changed": int,
    "varies": bool,
    "ignores_seed": bool,
    "printed": str,
    "uses": str,
}


class CappedText(io.StringIO):
    """A stream that keeps the first `MAX_TEXT` characters written to it."""

    def write(self, text: str) -> int:
        super().write(codec.printable(text[: MAX_TEXT - self.tell()]))
        return len(text)


def run_call(function: Callable, call: Call) -> Outcome:
    """Call `function` on a copy of the inputs. Only an interrupt gets past this."""
    printed = CappedText()
    with (
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(printed),
        warnings.catch_warnings(),
        np.errstate(all="ignore"),
    ):
        warnings.simplefilter("ignore")
        outcome = _attempt(function, call.args)
        if call.seeded and not outcome.error:
            outcome = _with_seeds_tried(function, call.args, outcome)
    uses = tuple(functions_used(function)[:MAX_NAMES])
    return replace(outcome, printed=printed.getvalue(), uses=uses)


def _with_seeds_tried(function: Callable, args: tuple, outcome: Outcome) -> Outcome:
    if _differ(outcome.value, _attempt(function, args).value):
        return replace(outcome, varies=True)
    *rest, seed = args
    others = (_attempt(function, (*rest, seed + 1 + step)) for step in range(OTHER_SEEDS))
    choice = _unordered(outcome.value)
    return replace(outcome, ignores_seed=all(_unordered(o.value) == choice for o in others))


def _unordered(value: Any) -> str:
    """The same text for the same items in any order: shuffling a fixed choice is not choosing."""
    items = as_lists(value)
    return f"[{','.join(sorted(map(_unordered, items)))}]" if type(items) is list else repr(items)


def _attempt(function: Callable, inputs: tuple) -> Outcome:
    args = copy.deepcopy(inputs)
    try:
        value = codec.decode(codec.encode(function(*args)))
        changed = [i for i, pair in enumerate(zip(inputs, args, strict=True)) if _differ(*pair)]
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # sys.exit() is an error like any other
        return failure(error, getattr(inspect.unwrap(function), "__globals__", {}))
    return Outcome(value, changed=tuple(changed))


def _differ(one: Any, other: Any) -> bool:
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
        return one.shape != other.shape or one.tobytes() != other.tobytes()
    return codec.dumps(one) != codec.dumps(other)


def failure(error: BaseException, namespace: dict) -> Outcome:
    """Describe an exception, keeping only the frames of code that lives in `namespace`."""
    frames = [
        f"In {frame.f_code.co_name.replace('<module>', 'your code')}, line {number}:\n"
        f"    {linecache.getline(frame.f_code.co_filename, number or 0).strip()[:200]}".rstrip()
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals is namespace
    ]
    message = "".join(traceback.format_exception_only(error)).rstrip()
    text = "\n".join([*frames[-MAX_FRAMES:], message])
    kind = next(c for c in type(error).__mro__ if getattr(builtins, c.__name__, None) is c)
    return Outcome(error=kind.__name__, traceback=codec.printable(text[:MAX_TEXT]))


@functools.lru_cache(maxsize=256)
def global_names(code: CodeType) -> frozenset[str]:
    """The global names that `code`, or code nested in it, reads."""
    loads = ("LOAD_GLOBAL", "LOAD_NAME")
    names = {step.argval for step in dis.get_instructions(code) if step.opname in loads}
    nested = [global_names(item) for item in code.co_consts if isinstance(item, CodeType)]
    return frozenset(names).union(*nested)


def functions_used(function: Callable) -> list[str]:
    """Names of the student's own functions that `function` refers to, directly or not."""
    found: set[str] = set()
    waiting = [inspect.unwrap(function)]
    while waiting:
        caller = waiting.pop()
        if not isinstance(caller, FunctionType):
            continue
        for name in global_names(caller.__code__) - found:
            callee = caller.__globals__.get(name)
            if isinstance(callee, FunctionType) and callee.__globals__ is caller.__globals__:
                found.add(name)
                waiting.append(callee)
    return sorted(found)
