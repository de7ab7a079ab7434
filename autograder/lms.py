"""The names that Canvas and Moodle give to downloaded submissions."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

CANVAS = re.compile(
    r"(?P<late_anonymous>LATE_)?(?:anon_(?P<anonymous>[A-Za-z0-9]+)"
    r"|(?P<name>[^_]*?)(?P<late>_(?:LATE|late))?_(?P<id>[1-9]\d*))"
    r"_(?P<attachment>[1-9]\d*|text|link)[_.](?P<file>.+)"
)
MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
COPY_MARK = re.compile(r"(-\d+| ?\(\d+\))+$")


@dataclass(frozen=True)
class Sender:
    """Who handed a file in, as far as its name tells."""

    site: str
    id: str
    name: str
    file: str
    late: bool = False
    attachment: int = 0

    @property
    def label(self) -> str:
        return f"{self.name}_{self.id}"


def sender_of(name: str) -> Sender | None:
    """Return the sender named by a file or folder name, or None for an ordinary name."""
    # Canvas comes first: its names end in the student's own file name, which may imitate Moodle's.
    if found := CANVAS.fullmatch(name):
        return Sender(
            "Canvas",
            found["id"] or found["anonymous"],
            "anon" if found["anonymous"] else found["name"],
            found["file"],
            late=bool(found["late"] or found["late_anonymous"]),
            attachment=int(found["attachment"]) if found["attachment"].isdigit() else 0,
        )
    if found := MOODLE.fullmatch(name):
        return Sender("Moodle", found["id"], found["name"], found["file"] or "")
    return None


def original_name(file: str) -> str:
    """Undo the ``-1`` that Canvas, and the `` (1)`` that a browser, add to a repeated name."""
    path = PurePosixPath(file)
    return COPY_MARK.sub("", path.stem) + path.suffix.lower()
