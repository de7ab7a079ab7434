"""Read the instructor's own Canvas gradebook or Moodle worksheet, and fill in one column of it."""

import re
from collections.abc import Collection
from pathlib import Path

from autograder.errors import UsageError
from autograder.intake.roster import Person, Roster, squeezed
from autograder.marks.by_hand.sheets import Sheet, column_name, number
from cliplab.tables import write_rows

CANVAS_ASSIGNMENT = re.compile(r"(.*) \(\d+\)")
CANVAS_ALIASES = ("sis user id", "sis login id", "integration id")
IDENTIFIERS = {"Canvas": re.compile(r"(\d+)(\.0+)?"), "Moodle": re.compile(r"\D+(\d+)")}
MOODLE_LEAST_COLUMNS = 5
OURS = "Autograder: "  # marks a comment that a later run may replace


class Gradebook:
    """An exported gradebook. It is checked on opening, so that a mistake shows before grading."""

    def __init__(
        self, path: Path, column: str | None, last_column: str, teams: dict[str, str]
    ) -> None:
        self.path = path
        self._sheet = sheet = Sheet(path, _is_header, "a Canvas gradebook or Moodle worksheet")
        self.site = "Canvas" if _is_canvas(sheet.names) else "Moodle"
        self._id_column = sheet.find("id" if self.site == "Canvas" else "identifier") or 0
        self._rows: dict[str, int] = {}
        for index, row in enumerate(sheet.rows):
            found = IDENTIFIERS[self.site].fullmatch(row[self._id_column])
            if found and self._rows.setdefault(found[1], index) != index:
                raise sheet.mistake(index, f"{found[0]} has two rows. Keep one of them.")
        if not self._rows:
            raise UsageError(f"{path.name} lists no students with a Canvas or Moodle identifier.")
        choose = self._canvas_column if self.site == "Canvas" else self._moodle_column
        column = column or (last_column if last_column in sheet.header else None)
        self._column = self._named_column(column) if column else choose()
        self.title = sheet.header[self._column]
        self.maximum = self._maximum()
        self.rounding = self._rounding()
        self._teams = teams

    def roster(self, senders: Collection[str] = ()) -> Roster:
        """Return the people. The names of a Moodle download's ``senders`` may be teams'."""
        rows = {id: self._sheet.rows[index] for id, index in self._rows.items()}
        if self.site == "Canvas":
            return Roster(self.site, (self._canvas_person(*each) for each in rows.items()))
        name = self._sheet.find("full name", 0 if self._sheet.find("status") == 1 else 1) or 0
        teams = set(map(squeezed, senders)) - {""}
        team = self._sheet.find("group")
        is_english = "grade" in self._sheet.names
        for index in range(name + 2, self._column) if team is None and not is_english else []:
            if any(squeezed(row[index]) in teams for row in rows.values()):
                team = index
        people = []
        for id, row in rows.items():
            details = [cell for index, cell in enumerate(row[: self._column]) if index != team]
            aliases = (row[self._id_column], *(cell for cell in details if " " not in cell))
            late = _lateness(
                self._sheet.cell(row, "status")
                or next((c for c in details[::-1] if " - " in c), "")
            )
            people.append(Person(id, row[name], aliases, row[team] if team else "", late))
        return Roster(self.site, people)

    def __contains__(self, id: str) -> bool:
        return id in self._rows

    def cell(self, id: str) -> str:
        return self._sheet.rows[self._rows[id]][self._column]

    def is_locked(self, id: str) -> bool:
        return self._sheet.cell(self._sheet.rows[self._rows[id]], "grade can be changed") == "No"

    def enter(self, id: str, mark: str) -> None:
        if number(mark) is None or number(mark) != number(self.cell(id)):
            self._sheet.typed[self._rows[id]][self._column] = mark

    def comment(self, id: str, text: str) -> None:
        """Write in Moodle's column for comments, unless the instructor has."""
        row, column = self._sheet.typed[self._rows[id]], self._sheet.find("feedback comments")
        if column and self.site == "Moodle" and (not row[column] or row[column].startswith(OURS)):
            row[column] = text and OURS + text

    def save(self, target: Path) -> None:
        # Moodle reads commas unless told otherwise, whatever a spreadsheet saved in between.
        delimiter = self._sheet.delimiter.replace("\t", ",") if self.site == "Canvas" else ","
        write_rows(target, [self._sheet.typed_header, *self._sheet.typed], delimiter)

    def _canvas_person(self, id: str, row: list[str]) -> Person:
        last, first = (self._sheet.cell(row, name) for name in ("lastname", "firstname"))
        name = self._sheet.cell(row, "student") or ", ".join(filter(None, [last, first]))
        aliases = tuple(filter(None, (self._sheet.cell(row, name) for name in CANVAS_ALIASES)))
        return Person(id, name, aliases, self._teams.get(id, ""))

    def _named_column(self, wanted: str) -> int:
        matches = [
            index
            for index, title in enumerate(self._sheet.names)
            if column_name(wanted) in (title, CANVAS_ASSIGNMENT.sub(r"\1", title))
            and (CANVAS_ASSIGNMENT.fullmatch(title) if self.site == "Canvas" else index > 1)
        ]
        if len(matches) != 1:
            raise self._choose_a_column(f"has no single grade column called {wanted!r}")
        return matches[0]

    def _values(self, column: int) -> set[str]:
        """Return what the students' rows hold in a column."""
        return {"".join(self._sheet.rows[row][column : column + 1]) for row in self._rows.values()}

    def _canvas_column(self) -> int:
        titles = enumerate(self._sheet.header)
        columns = [index for index, title in titles if CANVAS_ASSIGNMENT.fullmatch(title)]
        if len(columns) != 1 or any(self._values(columns[0])):
            raise self._choose_a_column("does not have exactly one assignment, still ungraded")
        return columns[0]

    def _moodle_column(self) -> int:
        """In any language, the grade comes just before a maximum that is the same for everyone."""
        if grade := self._sheet.find("grade"):
            return grade
        columns = {index: self._values(index) for index in range(3, len(self._sheet.header))}
        maxima = [i for i, values in columns.items() if len(values) == 1 and number(min(values))]
        if len(maxima) != 1 and not (len(maxima) == 2 and maxima[0] + 1 == maxima[1]):
            raise self._choose_a_column("has no column that is clearly the grade")
        return maxima[-1] - 1

    def _maximum(self) -> str:
        """Return the assignment's maximum as written, or nothing if Canvas states none."""
        if self.site == "Canvas":  # above the students, in a row that has a label or numbers
            above = self._sheet.rows[: min(self._rows.values())]
            stated = {row[self._column] for row in above if row[0] or any(map(number, row))}
        else:
            stated = self._values(self._sheet.find("maximum grade") or self._column + 1)
        is_scale = self.site == "Moodle" and "scale" in self._sheet.names
        if len(set(map(number, stated))) > 1 or None in map(number, stated) or is_scale:
            raise UsageError(
                f"{self.path.name} does not give one plain number as the maximum grade. "
                "Set the assignment to be graded in points, and export it again."
            )
        return max(stated) if any(map(number, stated)) else ""

    def _rounding(self) -> float:
        """How far a mark may be from what is shown. Moodle can be set to 0 or 1 decimals."""
        cells = filter(number, [self.maximum, *self._values(self._column)])
        decimals = max((len(c.replace(",", ".").partition(".")[2]) for c in cells), default=2)
        return 0.5 / 10**decimals if self.site == "Moodle" and decimals < 2 else 0

    def _choose_a_column(self, trouble: str) -> UsageError:
        titles = "\n  ".join(self._sheet.header)
        return UsageError(f"{self.path.name} {trouble}. Name one with --column:\n  {titles}")


def canvas_teams(path: Path) -> dict[str, str]:
    """Read the CSV of a Canvas group set: each member's team, by their ID."""
    columns = ("canvas user id", "group name")
    expected = "a Canvas group set, with the columns canvas_user_id and group_name"
    sheet = Sheet(path, lambda names: {*columns} <= {*names}, expected)
    return {sheet.cell(row, columns[0]): sheet.cell(row, columns[1]) for row in sheet.rows}


def _lateness(status: str) -> str:
    """In any language, Moodle's status reads "Submitted - 2 days 3 hours late - Graded".

    The only other part with a number is an extension's date, which has a year.
    """
    second = "".join(status.split(" - ")[1:2]).strip(" -")
    is_duration = re.search(r"\d", second) and not re.search(r"\d{4}|early", second)
    return second if is_duration else ""


def _is_canvas(names: list[str]) -> bool:
    return "id" in names and ("student" in names or {"lastname", "firstname"} <= {*names})


def _is_header(names: list[str]) -> bool:
    known = _is_canvas(names) or {"identifier", "grade"} <= {*names}
    return known or sum(map(bool, names)) >= MOODLE_LEAST_COLUMNS
