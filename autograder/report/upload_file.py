"""Put each student's total into upload.csv, around the marks that staff have set by hand."""

import html
from collections.abc import Iterable
from pathlib import Path

from autograder.intake.roster import Person
from autograder.marks.accounts import Account
from autograder.marks.by_hand.gradebook_marks import Column
from autograder.marks.by_hand.sheets import number, points_text
from autograder.marks.stored_results import GRADED
from autograder.report.gradebook import Gradebook
from autograder.report.notices import Notices

BY_STAFF = ", set by staff"
KEPT = "Set by hand in the gradebook, and kept (--replace-marks overrides numbers)"
REPLACED = "Set by hand in the gradebook, and now replaced"
STRANGERS = "Match nobody in the gradebook (grade the file again with --student NAME)"
OTHER_NAME = "the row with this number has another name, so download both files afresh"
ABSENT = "In the gradebook, with no submission (left as they were)"
MOODLE = "Moodle may skip these rows; check them after the import"
MOODLE_ADVICE = (
    "Import upload.csv first, then feedback.zip. Moodle skips every row that was graded since you "
    "downloaded the worksheet, so use a fresh one for each regrade."
)


class UploadFile:
    """Without a ``gradebook``, this only recalls what the last one showed."""

    def __init__(
        self, column: Column, gradebook: Gradebook | None, replace_marks: bool, notices: Notices
    ) -> None:
        self._column, self._gradebook = column, gradebook
        self._replace_marks, self._notices = replace_marks, notices
        self._entered: set[str] = set()
        self._is_moodle = gradebook is not None and gradebook.site == "Moodle"

    def enter(self, account: Account, people: list[Person], earlier_work: str) -> str:
        """Return the gradebook's mark in words. A team's says nothing of any one member's."""
        if self._gradebook and not people:
            sender = account.student.sender
            has_row = (
                sender and sender.site == self._gradebook.site and sender.id in self._gradebook
            )
            self._notices.add(STRANGERS, OTHER_NAME if has_row else "", account.student.name)
        ours = None
        if account.total is not None:
            ours = self._column.scaled(account.total / account.possible, account.possible)
            if self._is_moodle:  # it skips a mark above the maximum
                ours = min(ours, number(self._column.maximum) or ours)
        by_hand = [self._enter(account, person, ours, earlier_work) for person in people]
        mark = by_hand[0] if len(set(by_hand)) == 1 else ""
        value = number(mark) if mark else ours
        maximum = points_text(number(self._column.maximum) or account.possible)
        text = mark if value is None else f"{points_text(value)} of {maximum}"
        return text + BY_STAFF * bool(mark) if people else ""

    def save(self, target: Path, everyone: Iterable[Person]) -> None:
        if self._gradebook:
            self._gradebook.save(target)
            for person in everyone:
                if person.id not in self._entered:
                    self._notices.add(ABSENT, str(person))
                    if number(cell := self._gradebook.cell(person.id)) == 0:
                        self._column.look(person.id, cell, earlier_work="", work="")
        if self._is_moodle:
            self._notices.add("When you import into Moodle", MOODLE_ADVICE)

    def _enter(
        self, account: Account, person: Person, ours: float | None, earlier_work: str
    ) -> str:
        """Fill in one cell, and return the hand-set mark if that is what stands."""
        column, gradebook, student = self._column, self._gradebook, account.student
        self._entered.add(person.id)
        column.meet(person.id, student, account.possible)
        if ours is not None:
            column.give(person.id, ours)
        cell, replace = gradebook.cell(person.id) if gradebook else "", self._replace_marks
        rounding = gradebook.rounding if gradebook else 0
        is_current = column.look(person.id, cell, earlier_work, student.work, rounding)
        if ours is not None and (old := column.release(person.id, student, cell, replace)):
            why = "as you asked" if replace else "since work has been handed in"
            self._notices.add(REPLACED, f"{person}: {old} becomes {ours:.2f}, {why}")
        if by_hand := column.by_hand(person.id):
            earns = "is not fully marked" if ours is None else f"earns {ours:.2f}"
            self._notices.add(KEPT, f"{person}: {by_hand}, although the work {earns}")
        if gradebook and (by_hand or ours is not None):
            if not (is_current and rounding):  # staff may have rounded it themselves
                gradebook.enter(person.id, by_hand or self._cell(person, ours or 0))
            status = html.escape(account.status, quote=False)  # it may quote a file's name
            gradebook.comment(person.id, "" if status == GRADED else status)
            if self._is_moodle and gradebook.is_locked(person.id):
                self._notices.add(MOODLE, f"{person}: the grade is locked or overridden")
        return by_hand

    def _cell(self, person: Person, points: float) -> str:
        if self._is_moodle and round(points, 2) == 0:
            self._notices.add(MOODLE, f"{person}: recent versions skip a grade of 0")
        return f"{points:.2f}".replace(".", "," if "," in self._column.maximum else ".")
