"""An exercise's cases, expected values and mistake fingerprints: data, with no code in it."""

import functools
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cliplab.practice import codec
from cliplab.practice.calling import Call, Outcome

DATA = Path(__file__).parent / "data"
ORDER_FILE = "course-order.json"
EXAMPLES = "examples"  # the group of the worked examples


@dataclass(frozen=True)
class Group:
    """Cases that test one thing. A group earns its points when every case in it passes."""

    name: str
    points: int
    about: str
    edge: bool = False  # failing it does not disturb a caller that passes ordinary inputs
    watches_inputs: bool = False


@dataclass(frozen=True)
class Case:
    group: str
    call: Call
    expected: Outcome
    public: bool = True  # feedback may show it
    scored: bool = True


@dataclass(frozen=True)
class Fingerprint:
    """What one way of making a known mistake gives on each case that exposes it."""

    id: str
    message: str
    outcomes: dict[int, Outcome]  # by position in the suite


@dataclass(frozen=True)
class Suite:
    """Public cases come first, so that a function cannot replay a hidden input in them."""

    name: str
    title: str
    parameters: tuple[str, ...]
    comparison: str
    groups: tuple[Group, ...]
    cases: tuple[Case, ...]
    fingerprints: tuple[Fingerprint, ...]

    @property
    def calls(self) -> list[Call]:
        """All that the student's process may be given."""
        return [case.call for case in self.cases]

    @property
    def points(self) -> int:
        return sum(group.points for group in self.groups)

    def watches_inputs(self, case: Case) -> bool:
        return case.group == EXAMPLES or any(
            group.watches_inputs for group in self.groups if group.name == case.group
        )

    def to_plain(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "title": self.title,
            "parameters": list(self.parameters),
            "comparison": self.comparison,
            "groups": [asdict(group) for group in self.groups],
            "cases": [
                vars(case)
                | {
                    "call": [codec.encode(case.call.args), case.call.seeded],
                    "expected": case.expected.to_plain(),
                }
                for case in self.cases
            ],
            "fingerprints": [
                vars(mark) | {"outcomes": {str(i): o.to_plain() for i, o in mark.outcomes.items()}}
                for mark in self.fingerprints
            ],
        }

    @classmethod
    def from_plain(cls, data: dict[str, Any]) -> "Suite":
        cases = [
            Case(
                case["group"],
                Call(*codec.decode(case["call"])),
                Outcome.from_plain(case["expected"]),
                case["public"],
                case["scored"],
            )
            for case in data["cases"]
        ]
        fingerprints = [
            Fingerprint(
                mark["id"],
                mark["message"],
                {int(i): Outcome.from_plain(plain) for i, plain in mark["outcomes"].items()},
            )
            for mark in data["fingerprints"]
        ]
        groups = tuple(Group(**group) for group in data["groups"])
        header = data["name"], data["title"], tuple(data["parameters"]), data["comparison"]
        return cls(*header, groups, tuple(cases), tuple(fingerprints))


@functools.cache
def notebook_of() -> dict[str, str]:
    """Every exercise's name, in course order, with the notebook that it belongs to."""
    return json.loads((DATA / ORDER_FILE).read_bytes())


@functools.cache
def practice_suite(name: str) -> Suite:
    """The worked examples and practice cases that ship with the package."""
    if name not in notebook_of():
        raise ValueError(
            f"There is no exercise called {name!r}. Keep the name that the stub gave your "
            f"function, which is one of: {', '.join(notebook_of())}."
        )
    return Suite.from_plain(json.loads((DATA / f"{name}.json").read_bytes()))
