"""Loading a reader's own folder or zip of images."""

import unicodedata
import zipfile
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import TypeVar

import numpy as np

from cliplab.data.brightness import Scale, scale_for_set
from cliplab.data.images import FORMAT_NAMES, MAX_BYTES, ImageError, StoredFile, span_of_counts
from cliplab.data.imageset import Images, ImageSet
from cliplab.data.labels import COLUMN_HELP, find_labels
from cliplab.data.listing import list_folder, list_zip
from cliplab.progress import in_threads, progress

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".webp", ".gif", ".bmp"}
IMAGE_SUFFIXES |= {".heic", ".heif"}
NO_IMAGE = f"it is not a {FORMAT_NAMES} file"
OTHER_FILES = {
    **dict.fromkeys([".csv", ".tsv"], f"it was not used for labels. {COLUMN_HELP[:-1]}"),
    **dict.fromkeys([".xlsx", ".xls", ".ods"], "to take labels from it, save it as CSV"),
    "/": "it is an empty folder",
}
MAX_FILES = 100_000

File = TypeVar("File")


@dataclass(frozen=True)
class Zipped:
    """A file inside a zip, read in place so that nothing is ever unpacked onto the disk."""

    archive: zipfile.ZipFile
    entry: zipfile.ZipInfo
    name: str

    def read_bytes(self) -> bytes:
        if self.entry.file_size > MAX_BYTES:
            raise OSError(f"it is larger than the limit of {MAX_BYTES // 10**6} MB")
        try:
            with self.archive.open(self.entry) as file:
                return file.read(self.entry.file_size)
        except Exception as error:  # a password, a bad checksum, an unknown compression
            raise OSError(f"it cannot be unpacked ({error})") from error

    def __str__(self) -> str:
        return self.name


def load_folder(
    path: str | Path, labels: str | Path = "auto", scale: Sequence[float] | None = None
) -> ImageSet:
    """Return every readable image in a folder or zip, sorted by name, and print what was found.

    ``labels`` is ``"subfolders"``, ``"prefix"`` (the file name up to its first underscore),
    ``"none"`` or the path of a CSV file. ``"auto"`` takes a CSV among the images, else
    subfolders, else prefixes. ``scale`` gives the counts to show black and white in images of more
    than 8 bits; by default it is chosen from all of them.
    """
    root = Path(path).expanduser()
    files: dict[str, StoredFile] = dict((_unzip if root.is_file() else _walk)(root))
    pictures = {name: file for name, file in files.items() if _suffix(name) in IMAGE_SUFFIXES}
    tables = {name: file for name, file in files.items() if _suffix(name) in (".csv", ".tsv")}
    found = find_labels(list(pictures), tables, labels)

    others = files.keys() - pictures.keys() - (tables.keys() if labels == "none" else {found.table})
    skipped = {name: OTHER_FILES.get(_suffix(name), NO_IMAGE) for name in others}
    skipped |= dict.fromkeys(found.missing, f"{found.table} lists it, but there is no such image")
    spans = {}
    results = progress(in_threads(_examine, pictures.values()), "Reading images", len(pictures))
    for name, result in zip(pictures, results, strict=True):
        if isinstance(result, ImageError):
            skipped[name] = result.reason
        else:
            spans[name] = result
    for name, reason in sorted(skipped.items()):
        print(f"Left out {name}: {reason}.")

    names = list(spans)
    if not names:
        raise ValueError(f"{path} holds no readable {FORMAT_NAMES} image.")
    if labels != "none":
        print(found.report(names))
    shared = scale_for_set(list(spans.values()), scale)
    return ImageSet(
        images=Images(pictures[name] for name in names).with_scale(shared),
        names=names,
        labels=np.array([found.labels[name] for name in names]),
        groups=np.array([found.groups[name] for name in names]),
        source=str(path),
        skipped=dict(sorted(skipped.items())),
        scale=shared,
    )


def find_images(folder: str | Path, suffixes: Collection[str]) -> list[Path]:
    """Return the files with these suffixes, subfolders included, sorted, without clutter."""
    files = _walk(Path(folder).expanduser())
    return [file for name, file in files.items() if _suffix(name) in suffixes]


def _walk(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        here = f"The current folder is {Path.cwd()}."
        raise FileNotFoundError(f"There is no folder or file {folder}. {here}")
    files = {}
    for name, file in _visible(list_folder(folder.absolute(), follow_links=True), folder).items():
        if isinstance(file, OSError):
            raise file  # an unreadable subfolder may be a whole class
        files[name] = file
    return files


def _unzip(path: Path) -> dict[str, Zipped]:
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        raise ValueError(f"{path} is neither a folder nor a complete zip file.") from None
    entries = _visible(list_zip(archive), path)
    files = {name: Zipped(archive, entry, name) for name, entry in entries.items()}
    if len({name.partition("/")[0] for name in files}) > 1:
        return files
    return {name.split("/", 1)[-1]: file for name, file in files.items()}  # a zipped folder


def _visible(listing: Iterable[tuple[str, File]], path: Path) -> dict[str, File]:
    """Return what is not hidden, sorted, with accents as typed; macOS stores them apart."""
    shown = ((name, file) for name, file in listing if "/." not in f"/{name}")
    files = list(islice(shown, MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise ValueError(f"{path} holds more than {MAX_FILES:,} files. Choose a smaller folder.")
    tidy = {
        unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode()): file
        for name, file in files
    }
    return dict(sorted(tidy.items()))


def _suffix(name: str) -> str:
    return "/" if name.endswith("/") else PurePosixPath(name).suffix.lower()


def _examine(file: StoredFile) -> Scale | ImageError | None:
    try:
        return span_of_counts(file)
    except ImageError as error:
        return ImageError(file, error.reason)  # the original's traceback holds the file's bytes
