"""Finding images that are copies of one another: resized, recompressed, turned or mirrored."""

import hashlib
from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy.fft import dctn
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn import config_context
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import gen_batches

from cliplab.data.images import ImageLike, fingerprint, open_image
from cliplab.data.imageset import Images, ImageSet
from cliplab.model.cache import Store
from cliplab.model.embedding import PREPROCESSING
from cliplab.progress import in_threads, progress

SIDE = 48
CANDIDATES = 8
CHUNK = 256
MIN_CORRELATION = 0.7
# In grey levels:
JPEG_ERROR = 2  # by which saving may change a patch
FAINT_TEXTURE = 3
STRONG_TEXTURE = 10


def near_duplicates(images: Images, embeds: np.ndarray | None = None) -> list[tuple[int, int]]:
    """Return the row numbers of pairs that show the same field, in any quarter turn or mirrored.

    CLIP will not do for this: it gives different micrographs of one kind almost the same vector.
    Only equal rows of ``embeds`` count, which finds the copies of a blank picture too.
    """
    if len(images) < 2:
        return []
    drawn = progress(in_threads(_sketch, images.sources), "Comparing images", len(images))
    sketches = np.fromiter(drawn, np.dtype((np.uint8, (SIDE, SIDE))), len(images))
    textures = np.array([_texture(sketch) for sketch in sketches])
    pairs = set()
    for row, others in enumerate(_candidates(sketches)):
        turns = _turns(sketches[row])
        correlations = np.einsum("cij,tij->ct", _detail(sketches[others]), _detail(turns))
        candidate, turn = np.nonzero(correlations > MIN_CORRELATION)
        alike = others[candidate]
        same = _same_field(sketches[alike], turns[turn], np.minimum(textures[alike], textures[row]))
        pairs |= {(min(row, other), max(row, other)) for other in alike[same].tolist()}
    firsts: dict[int, int] = {}
    for row, vector in enumerate([] if embeds is None else embeds):
        if (first := firsts.setdefault(hash(vector.tobytes()), row)) != row:
            pairs.add((first, row))
    return sorted(pairs)


def show_pairs(data: ImageSet, pairs: Sequence[tuple[int, int]], most: int = 6) -> None:
    """Draw the first few pairs, each image above its copy, so that you can judge them."""
    from cliplab.plots import image_grid

    if not (shown := list(pairs[:most])):
        print("No image is a copy of another.")
        return
    rows = [pair[side] for side in (0, 1) for pair in shown]
    title = f"Copies: {len(shown)} of {len(pairs)} pairs"
    image_grid(data.images[rows].thumbnails(), [data.names[row] for row in rows], len(shown), title)


def _sketch(image: ImageLike) -> np.ndarray:
    """Return a tiny grey square of the whole image, from the cache if it can."""
    store = Store("sketches", f"{SIDE}-{PREPROCESSING}")
    key = hashlib.sha256(fingerprint(image).encode()).hexdigest()
    if not (levels := store.get(key)):
        grey = open_image(image, 512).convert("F").resize((SIDE, SIDE), Image.Resampling.BICUBIC)
        store.put(key, levels := np.asarray(grey).round().clip(0, 255).astype(np.uint8).tobytes())
    return np.frombuffer(levels, np.uint8).reshape(SIDE, SIDE)


def _turns(square: np.ndarray) -> np.ndarray:
    return np.array([np.rot90(side, turn) for side in (square, square.T) for turn in range(4)])


def _patches(sketches: np.ndarray) -> np.ndarray:
    x = sketches.astype(np.float32)
    return (x[..., ::2, ::2] + x[..., ::2, 1::2] + x[..., 1::2, ::2] + x[..., 1::2, 1::2]) / 4


def _crossed_differences(levels: np.ndarray, step: int) -> np.ndarray:
    """Difference down and then across, which erases gradients, frames and straight bars."""
    down = levels[..., step:, :] - levels[..., :-step, :]
    return down[..., step:] - down[..., :-step]


def _detail(sketches: np.ndarray) -> np.ndarray:
    """Return unit patterns, in which a strong outline counts for no more than faint texture."""
    detail = np.tanh(_crossed_differences(_patches(sketches), 2) / FAINT_TEXTURE)
    return detail / np.linalg.norm(detail, axis=(-2, -1), keepdims=True).clip(1e-6)


def _signatures(sketches: np.ndarray) -> np.ndarray:
    """Return for each sketch a vector that is the same for all of its eight turns."""
    spectra = np.abs(dctn(_detail(sketches), axes=(1, 2)))
    return (spectra + spectra.transpose(0, 2, 1))[:, *np.triu_indices(spectra.shape[1])]


def _candidates(sketches: np.ndarray) -> np.ndarray:
    """Return for each sketch the rows of the few others with the nearest signatures."""
    chunks = (sketches[rows] for rows in gen_batches(len(sketches), CHUNK))
    search = NearestNeighbors(n_neighbors=min(CANDIDATES, len(sketches) - 1))
    with config_context(working_memory=32):
        search.fit(np.concatenate([_signatures(chunk) for chunk in chunks]))
        return search.kneighbors(return_distance=False)


def _texture(sketch: np.ndarray) -> tuple[float, float]:
    """Return the median and the mean strength of its finest detail."""
    strength = np.abs(_crossed_differences(sketch.astype(np.float32), 1))
    return float(np.median(strength)), float(strength.mean())


def _same_field(first: np.ndarray, second: np.ndarray, texture: np.ndarray) -> np.ndarray:
    """Whether each pair of sketches with like detail shows one thing, given its lesser texture.

    Strong texture everywhere is proof enough. Faint texture is not: two slices of one crystal share
    their grain. Then no patch may differ, contrast aside, by more than resizing explains.
    """
    median, mean = texture.T
    patches = _patches(np.array([first, second]))  # (2, pairs, rows, columns)
    patches -= patches.mean(axis=(2, 3), keepdims=True)
    contrast = patches.std(axis=(2, 3), keepdims=True)
    a, b = patches * (contrast.min(axis=0) / contrast)
    return (median > STRONG_TEXTURE) | (np.abs(a - b).max(axis=(1, 2)) < JPEG_ERROR + mean / 3)


def join_groups(groups: np.ndarray, pairs: list[tuple[int, int]]) -> np.ndarray:
    """Return the groups with those that share a pair merged, under the first of their names."""
    names, number = np.unique(groups, return_inverse=True)
    first, second = number[np.array(pairs, int).reshape(-1, 2)].T
    links = coo_array((np.ones(len(pairs)), (first, second)), shape=(len(names), len(names)))
    _, component = connected_components(links, directed=False)
    _, leader = np.unique(component, return_index=True)
    return names[leader[component[number]]]
