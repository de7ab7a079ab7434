"""Tell a mark that someone typed into the gradebook from one that we gave, and keep it."""

from dataclasses import dataclass, field

from autograder.marks.by_hand.sheets import number
from autograder.marks.students import Student

ROUNDING = 0.006


@dataclass(slots=True)
class Seen:
    """What is known of one person's cell."""

    ours: list[float] = field(default_factory=list)  # our marks that it may show, oldest first
    by_hand: str = ""
    work: str = ""  # the work that `by_hand` was given for
    replaced: str = ""  # a hand-set mark that we overrode, until our mark is imported


@dataclass
class Column:
    """The gradebook's column for this assignment. ``maximum`` is as written, if it states one."""

    title: str
    maximum: str
    seen: dict[str, Seen] = field(default_factory=dict)

    def scaled(self, share: float, possible: float) -> float:
        return share * (number(self.maximum) or possible)

    def give(self, id: str, mark: float) -> None:
        """Note a mark of ours as it was written, since the column's maximum may change later."""
        ours = self.seen[id].ours
        if ours[-1:] != [mark]:
            ours.append(mark)

    def meet(self, id: str, student: Student, possible: float) -> None:
        """Any total that the student has had may be in a cell that is seen for the first time."""
        seen = self.seen.setdefault(id, Seen())
        seen.ours = seen.ours or [self.scaled(share, possible) for share in student.shares]

    def look(self, id: str, cell: str, earlier_work: str, work: str, rounding: float = 0) -> bool:
        """Note a cell of a new export. A blank one may be from an old export, so it says nothing.

        A mark that was typed since the last run was for ``earlier_work``, if there was any.
        The export may show a mark up to ``rounding`` off. Return whether it shows our latest.
        """
        seen, value = self.seen.get(id, Seen()), number(cell)
        if cell in ("", "-") or _equal(cell, seen.by_hand) or _equal(cell, seen.replaced):
            return False
        for index, mark in enumerate(seen.ours):
            if value is not None and abs(mark - value) < ROUNDING + rounding:
                self.seen[id] = Seen(seen.ours[index:])
                return index == len(seen.ours) - 1
        is_for_missing_work = value == 0 and not earlier_work  # as Canvas fills in by itself
        self.seen[id] = Seen(
            seen.ours[-1:], cell, "" if is_for_missing_work else earlier_work or work
        )
        return False

    def release(self, id: str, student: Student, cell: str, always: bool) -> str:
        """Give up a hand-set number once the work has changed, and return it.

        A word, such as EX, is given up only on request, and only once its ``cell`` is cleared.
        """
        seen = self.seen.get(id, Seen())
        if number(seen.by_hand) is None:
            stands = not (always and seen.by_hand) or cell == seen.by_hand
        else:
            stands = not always and seen.work == student.work
        if stands:
            return ""
        seen.replaced, seen.by_hand = seen.by_hand, ""
        return seen.replaced

    def by_hand(self, id: str) -> str:
        return self.seen[id].by_hand if id in self.seen else ""


def _equal(cell: str, other: str) -> bool:
    return cell == other or (number(cell) is not None and number(cell) == number(other))
