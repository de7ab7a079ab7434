"""The audit's time and memory with embeddings cached, or both tools' results on a folder.

    python benchmarks/audit.py [--folder PATH]

Each audit is a whole process, on a folder and a cache of its own. The tenfold set is every cell,
and nine files of noise for each. To spare ten minutes of embedding, the cache is given jittered
embeddings of the cells for those.
"""

import argparse
import os
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from embeddings import measure
from PIL import Image

import cliplab

AUDIT = "import cliplab; cliplab.audit(cliplab.load_folder('images')).save('audit.html')"


def prepare(scratch: Path, times: int) -> None:
    """Write the images and their labels, and cache their embeddings."""
    rng, cells, folder = np.random.default_rng(0), cliplab.load_solar_cells(), scratch / "images"
    embeds = np.tile(cliplab.embed_images(cells), (times, 1))
    embeds[len(cells) :] += 0.01 * rng.standard_normal(embeds[len(cells) :].shape, np.float32)
    rows = iter(embeds / np.linalg.norm(embeds, axis=1, keepdims=True))
    lines = ["file,label,group"]
    folder.mkdir()
    for repeat in range(times):
        for cell, label, group in zip(
            cells.images.sources, cells.labels, cells.groups, strict=True
        ):
            file = folder / f"{len(lines):05}.{'jpg' if repeat else 'png'}"
            lines.append(f"{file.name},{label},{group}-{repeat}")
            if repeat:
                noise = Image.fromarray(rng.integers(0, 256, (30, 30), np.uint8))
                noise.resize((300, 300)).save(file)
            else:
                shutil.copy(cell, file)
    (folder / "labels.csv").write_text("\n".join(lines))
    os.environ["CLIPLAB_CACHE"] = str(scratch / "cache")
    encoder = SimpleNamespace(images=lambda batch: [next(rows) for _ in batch])
    with patch("cliplab.model.towers.load_encoder", return_value=encoder):
        cliplab.embed_images(cliplab.load_folder(folder))


def time_audits() -> None:
    """The first audit of a set loads the model, for its prompts. The second finds them cached."""
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            with ProcessPoolExecutor(1) as apart:  # a child's peak would start from this process's
                apart.submit(prepare, Path(scratch), times).result()
            for run in ("first", "again"):
                seconds, megabytes = measure(Path(scratch), "-c", AUDIT)
                print(f"{times} × the cells, {run}: {seconds:.1f} s, peak {megabytes:.0f} MB")


def report_on(folder: str) -> None:
    data = cliplab.load_folder(folder)
    names, counts = np.unique(data.labels, return_counts=True)
    largest = np.where(np.isin(data.labels, names[np.argsort(counts)[-3:]]), data.labels, "")
    for title, part in [("All classes", data), ("Three largest", replace(data, labels=largest))]:
        report = cliplab.audit(part)
        zero_shot = report.evidence and report.evidence.words
        print(f"\n{title}\n{cliplab.fit_classifier(part)}\n{report}\nZero-shot: {zero_shot}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", help="report on this labelled folder instead")
    if folder := parser.parse_args().folder:
        report_on(folder)
    else:
        time_audits()


if __name__ == "__main__":
    main()
