"""Working out each image's label and group from a CSV file, subfolders or file names."""

import codecs
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from cliplab.data.images import StoredFile
from cliplab.tables import Table, TableError, parse_table

GROUP_WORDS = ("group", "sample", "specimen", "vial", "well", "batch", "photograph")
COLUMNS = {  # the headers understood, the likeliest first, as letters only
    "file": ("filename", "file", "imagename", "imagefile", "filepath", "image", "path", "name"),
    "label": ("label", "class", "category", "classname"),
    "group": [word + end for word in GROUP_WORDS for end in ("", "id", "name", "no", "number")],
}
TRAINING = {"train", "training"}
SPLITS = TRAINING | {"val", "valid", "validation", "test", "testing"}
CAMERA_PREFIXES = {"IMG", "DSC", "DSCN", "DSCF", "PXL"}
FINAL_NUMBER = re.compile(r"[ (-]*\d+\)?$")
CUT_FROM = re.compile(r"(_(tile|rot)\d+)+\.\w+$", re.IGNORECASE)
MOST_CLASSES_SHOWN = 20
COLUMN_HELP = 'Give it a column "file" with the file names and a column "label".'


@dataclass
class Labelling:
    labels: dict[str, str]
    groups: dict[str, str]
    table: str | None = None  # the CSV file that gave the labels
    missing: list[str] = field(default_factory=list)  # what it lists in vain
    origin: str = ""  # where the labels and groups came from, for the reader to check

    def report(self, names: list[str]) -> str:
        """Say what the labels of these readable images are, and what may be wrong with them."""
        counts = Counter(self.labels[name] for name in names)
        lost = set(self.labels.values()) - set(counts) - {""}
        if not any(counts) and not self.table:
            lines = ["The images have no labels. Subfolders, or a CSV file, would give them some"]
        else:
            sizes = [f"{label or 'no label'} ({count})" for label, count in sorted(counts.items())]
            more = ", …" * (len(sizes) > MOST_CLASSES_SHOWN)
            lines = [self.origin, f"Classes: {', '.join(sizes[:MOST_CLASSES_SHOWN])}{more}"]
        lines += [f"No image of the class {label} could be read" for label in sorted(lost)]
        typed = [group for name, group in self.groups.items() if group != CUT_FROM.sub("", name)]
        for kind, values in (("classes", [*self.labels.values()]), ("groups", typed)):
            lines += [
                f"{' and '.join(alike)} are different {kind}. If they are one, spell them alike"
                for alike in _spelt_alike(values)
            ]
        return "\n".join(f"{line}." for line in lines)


def find_labels(names: list[str], tables: Mapping[str, StoredFile], how: str | Path) -> Labelling:
    """Label the images called ``names``; ``how`` is `load_folder`'s ``labels`` argument."""
    folders = _folders(names)
    found = Labelling(dict.fromkeys(names, ""), {n: _group(n, folders[n]) for n in names})
    by_folder = {name: next(iter(folders[name]), "") for name in names}
    by_prefix = {name: _prefix(name) for name in names}
    if how == "auto":
        by_name = _count(by_folder) < 2 and _are_classes(by_prefix)
        how = _choose_table(tables) or ("prefix" if by_name else "subfolders")
    if how == "subfolders":
        found.labels, found.origin = by_folder, _about("the subfolders", by_folder)
    elif how == "prefix":
        found.labels, found.origin = by_prefix, _about("the starts of the file names", by_prefix)
    elif how != "none":
        _apply_table(found, str(how), tables.get(str(how), Path(how).expanduser()))
    return found


def _count(labels: dict[str, str]) -> int:
    return len(set(labels.values()) - {""})


def _are_classes(prefixes: dict[str, str]) -> bool:
    """Whether there are several prefixes, and at least half of the files share theirs."""
    sizes = Counter(filter(None, prefixes.values())).values()
    return len(sizes) > 1 and 2 * sum(size for size in sizes if size > 1) >= len(prefixes)


def _folders(names: list[str]) -> dict[str, list[str]]:
    """Return each image's folders, less a level of train and test and any that wraps the rest."""
    folders = {name: name.split("/")[:-1] for name in names}
    depth = 0
    while nested := [parts for parts in folders.values() if len(parts) > depth]:
        level = {parts[depth] for parts in nested}
        words = {name.lower() for name in level}
        wraps = depth == 0 and len(level) == 1 and any(len(parts) > 1 for parts in nested)
        if wraps or (words & TRAINING and words <= SPLITS):
            for parts in nested:
                del parts[depth]
        else:
            depth += 1
    return folders


def _prefix(name: str) -> str:
    stem = PurePosixPath(name).stem
    prefix = stem.partition("_")[0] if "_" in stem else FINAL_NUMBER.sub("", stem)
    return "" if prefix.upper() in CAMERA_PREFIXES else prefix


def _group(name: str, folders: list[str]) -> str:
    """Return ``label/sample`` for nested folders, else the picture that a tile was cut from."""
    return "/".join(folders[:2]) if len(folders) > 1 else CUT_FROM.sub("", name)


def _spelt_alike(values: Iterable[str]) -> list[list[str]]:
    """Return the values that differ only in case or spaces. They stay apart: CO2 is not Co2."""
    spellings = defaultdict(list)
    for value in sorted(set(values)):
        spellings["".join(value.casefold().split())].append(value)
    return [alike for alike in spellings.values() if len(alike) > 1]


def _column(header: list[str], role: str) -> int | None:
    letters = [re.sub(r"[^a-z]", "", cell.lower()).removesuffix("s") for cell in header]
    wanted = (word.removesuffix("s") for word in COLUMNS[role])
    return next((letters.index(word) for word in wanted if word in letters), None)


def _read(name: str, file: StoredFile) -> Table:
    def is_header(row: list[str]) -> bool:
        return None not in (_column(row, "file"), _column(row, "label"))

    try:
        return parse_table(file.read_bytes(), name, is_header)
    except FileNotFoundError:
        choices = '"auto", "subfolders", "prefix", "none" or the path of a CSV file'
        raise TableError(f"There is no file {name}. labels must be {choices}.") from None
    except TableError as error:
        raise TableError(f"{error} {COLUMN_HELP}") from None


def _choose_table(tables: Mapping[str, StoredFile]) -> str | None:
    """Name the one CSV file that holds labels. Other tables may be measurements."""
    usable = []
    for name, file in tables.items():
        try:
            _read(name, file)
            usable.append(name)
        except TableError:
            if "label" in name.lower():
                raise
    if len(usable) > 1:
        raise TableError(f"{' and '.join(usable)} all hold labels. Choose one with labels=...")
    return next(iter(usable), None)


def _apply_table(found: Labelling, table_name: str, stored: StoredFile) -> None:
    found.table, table = table_name, _read(table_name, stored)
    by_path, by_ending = defaultdict(list), defaultdict(list)
    for name in found.labels:
        for endings in map(_endings, (name, name.rpartition(".")[0])):
            by_path[endings[0]].append(name)
            for ending in endings:
                by_ending[ending].append(name)

    file, label, group = (_column(table.header, role) for role in COLUMNS)
    assert file is not None and label is not None
    found.origin = (
        f'Labels come from the column "{table.header[label]}" of {Path(table_name).name}. '
        f"{_about_groups(table, group)}{_about_letters(stored.read_bytes())}"
    )
    for line, row in zip(table.line_numbers, table.rows, strict=True):
        where = f"{table_name}, line {line}"
        if any(row[len(table.header) :]):
            raise TableError(
                f"{where} has more cells than the header. Name every column, and put a label "
                f'that holds "{table.delimiter}" in quotes.'
            )
        if not row[file] or row == table.header:
            continue
        # One path must end in the whole of the other: day2/1.png is never day1/1.png.
        typed = _endings(row[file])
        longer = (by_path[ending] for ending in typed if ending in by_path)
        matches = by_ending.get(typed[0]) or next(longer, [])
        matches = [name for name in matches if name == row[file]] or matches
        if len(matches) > 1:
            raise TableError(f"{where}: {row[file]} could be {matches[0]} or {matches[1]}.")
        if not matches:
            found.missing.append(row[file])
            continue
        name, text = matches[0], " ".join(unicodedata.normalize("NFC", row[label]).split())
        if found.labels[name] not in ("", text):
            raise TableError(f"{where}: {name} is both {found.labels[name]} and {text or 'blank'}.")
        found.labels[name] = text
        if group is not None and row[group]:
            found.groups[name] = row[group]


def _about(origin: str, labels: dict[str, str]) -> str:
    example = next((name for name, label in labels.items() if label), "")
    return f"Labels come from {origin}: {example} is {labels.get(example)!r}"


def _about_groups(table: Table, column: int | None) -> str:
    if column is None:
        return f'It has no column "group", only {", ".join(filter(None, table.header))}'
    about = f'Its column "{table.header[column]}" gives the groups'
    if empty := sum(not row[column] for row in table.rows):
        about += f", but is empty in {empty} rows; fill in every row of a group"
    return about


def _about_letters(data: bytes) -> str:
    is_utf8 = data.decode(errors="ignore").encode() == data
    if is_utf8 or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ""
    return '. Its alphabet had to be guessed: if the classes look wrong, save it as "CSV UTF-8"'


def _endings(path: str) -> list[str]:
    """Return ``a/b/c``, ``b/c`` and ``c``, however the path was typed."""
    parts = re.split(r"[\\/]", unicodedata.normalize("NFC", path).casefold())
    return ["/".join(parts[start:]) for start in range(len(parts))]
