"""Getting a reader's own images into a notebook, and deciding what their labels can support."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from cliplab.habits import COLOURS, HABITS, Scene, draw_scene

MAX_FOLDS = 5
EXAMPLE = Path("example_micrographs")


def locate(folder: str) -> Path:
    """Return ``folder``; for "upload" ask for files in Colab, and for "" draw an example."""
    folder = folder.strip().strip("\"'")  # Windows copies a path with its quotes
    if folder.lower() == "upload":
        return _upload()
    return Path(folder) if folder else _draw_example(EXAMPLE)


def class_names(typed: str | Iterable[str], labels: np.ndarray) -> np.ndarray:
    """Return the sorted names that were typed, or else the labels. 1,4-dioxane is one name."""
    names = re.split(r";|,(?!\d)|(?<!\d),", typed) if isinstance(typed, str) else typed
    return np.array(sorted({name.strip() for name in names} - {""} or set(labels) - {""}))


def fill_templates(templates: str | Iterable[str], names: Iterable[str]) -> list[str]:
    """Return every template filled with the first name, then with the second, and so on."""
    templates = [templates] if isinstance(templates, str) else list(templates)
    if not templates or not all("{}" in template for template in templates):
        raise ValueError('Each template needs {} where the class name goes, as in "a photo of {}".')
    return [template.replace("{}", name) for name in names for template in templates]


def plan_folds(labels: np.ndarray, groups: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return (train, test) row numbers that keep each group whole, and print what was left out.

    When the labels cannot support a probe, the list is empty and the reason is printed.
    """
    classes = sorted(set(labels.tolist()) - {""})
    if not classes:
        print(
            "No probe: the images have no labels. Sort them into one subfolder for each class, "
            'or add a CSV file with the columns "file" and "label".'
        )
        return []
    if len(classes) == 1:
        print(f"No probe: the only label is {classes[0]!r}, and a probe tells classes apart.")
        return []
    samples = {name: len(set(groups[labels == name])) for name in classes}
    usable = [name for name in classes if samples[name] > 1]
    if lone := [name for name in classes if samples[name] == 1]:
        print(
            f"Left out, with only one image or group each: {', '.join(lone)}. "
            "A class needs one to learn from and another to be tested on."
        )
    if len(usable) > 1:
        rows = np.flatnonzero(np.isin(labels, usable))
        splitter = StratifiedGroupKFold(min(MAX_FOLDS, *(samples[name] for name in usable)))
        splits = splitter.split(rows, labels[rows], groups[rows])
        folds = [(rows[train], rows[test]) for train, test in splits if len(test)]
        if all(len(set(labels[train])) == len(usable) for train, _ in folds):
            return folds
    print("No probe: there are too few independent images. Add more samples of each class.")
    return []


def _upload() -> Path:
    try:
        from google.colab import files
    except ImportError:
        raise ValueError("Uploading works in Colab only. Give the folder's path instead.") from None
    folder = Path(tempfile.mkdtemp(prefix="uploaded_", dir="."))
    files.upload(target_dir=str(folder))
    uploaded = list(folder.iterdir())
    return uploaded[0] if [file.suffix.lower() for file in uploaded] == [".zip"] else folder


def _draw_example(folder: Path) -> Path:
    """Six vials of each habit, three pictures of each vial, and two faults that real ones have."""
    rng = np.random.default_rng(0)
    for habit in HABITS:
        for vial in range(1, 7):
            place = folder / habit / f"vial{vial}"
            place.mkdir(parents=True, exist_ok=True)
            colour, size = str(rng.choice(list(COLOURS))), str(rng.choice(["small", "large"]))
            for shot in range(1, 4):
                picture = draw_scene(Scene(habit, colour, size, int(rng.integers(2, 5))), rng)
                picture.save(place / f"{shot}.png")
    picture.rotate(90).save(place.with_name("vial1") / "for the slides.JPG")
    (place / "4.png").write_bytes((place / "3.png").read_bytes()[:2000])
    return folder
