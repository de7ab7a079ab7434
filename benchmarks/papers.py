"""Time `load_papers` on each PDF of a folder, with every figure rendered afresh.

python benchmarks/papers.py FOLDER [--sheet figures.png]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import matplotlib.pyplot as plt
import pypdfium2

import cliplab


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sheet", help="where to save a picture of all the figures")
    options = parser.parse_args()
    load_papers, pictures = cliplab.load_papers, []  # the import is not timed
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(CLIPLAB_CACHE=cache, CLIPLAB_QUIET="1")
        for file in sorted(options.folder.rglob("*.pdf")):
            start = time.perf_counter()
            figures = list(load_papers(file).images)
            seconds = (time.perf_counter() - start) / len(pypdfium2.PdfDocument(file))
            print(f"{file.name}: {len(figures)} figures, {seconds:.2f} s a page", flush=True)
            pictures += figures
    if options.sheet:
        cliplab.plots.image_grid(pictures, columns=7)
        plt.savefig(options.sheet, dpi=260)


if __name__ == "__main__":
    main()
