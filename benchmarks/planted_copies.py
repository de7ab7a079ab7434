"""Score the duplicate search on a folder: the pairs it finds, and its recall of planted copies.

python benchmarks/planted_copies.py FOLDER [--rows START:STOP:STEP] [--seed N] [--sheet pairs.png]
"""

import argparse
import io
import time

import numpy as np
from PIL import Image

import cliplab
from cliplab.data.imageset import Images
from cliplab.duplicates import near_duplicates, show_pairs

PLANTED = 200


def spoil(picture: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Return a copy that is resized, turned or mirrored, and saved as a JPEG."""
    factor = rng.uniform(0.33, 1.5)
    size = round(picture.width * factor), round(picture.height * factor)
    copy = picture.resize(size, int(rng.integers(4))).transpose(int(rng.integers(7)))
    copy.save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(40, 96)))
    return Image.open(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--rows", default=":")
    parser.add_argument("--seed", type=int, default=1, help="the search was developed on seed 0")
    parser.add_argument(
        "--sheet", help="where to save a picture of the pairs that were not planted"
    )
    options = parser.parse_args()
    data = cliplab.load_folder(options.folder, labels="none")
    rows = np.arange(len(data))[slice(*(int(n) if n else None for n in options.rows.split(":")))]
    rng = np.random.default_rng(options.seed)
    originals = rng.permutation(len(rows))[:PLANTED].tolist()
    copies = [spoil(data.images[rows[original]], rng) for original in originals]

    start = time.process_time()
    pairs = near_duplicates(Images([*data.images[rows].sources, *copies]))
    seconds = time.process_time() - start
    source = [*range(len(rows)), *originals]
    found = sum(source[a] == source[b] for a, b in pairs)
    others = sorted({tuple(sorted(rows[[source[a], source[b]]].tolist())) for a, b in pairs})
    others = [(a, b) for a, b in others if a != b]
    print(f"{len(rows)} images, {seconds:.1f} s: {found} of {len(copies)} planted copies found")
    print(
        f"{len(others)} other pairs:",
        *(f"{data.names[a]} {data.names[b]}" for a, b in others),
        sep="\n",
    )
    if options.sheet and others:
        import matplotlib.pyplot as plt

        show_pairs(data, others, most=12)
        plt.savefig(options.sheet, dpi=260)


if __name__ == "__main__":
    main()
