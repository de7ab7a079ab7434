"""Telling whether an image is like any that a classifier has learned from."""

import numpy as np
from sklearn.utils import gen_batches

SAMPLE = 1000
CHUNK = 256
FAMILIAR_SHARE = 0.99


def distance_to_nearest(embeds: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Return one minus the highest cosine similarity of each row with a known row."""
    chunks = (embeds[rows] for rows in gen_batches(len(embeds), CHUNK))
    return 1 - np.concatenate([(chunk @ known.T).max(axis=1) for chunk in chunks])


def usual_reach(known: np.ndarray, groups: np.ndarray) -> float:
    """Return the distance within which 99 % of known images have a neighbour in another group.

    Tomorrow's images come from new groups, so an image's own group would set the bar too high.
    """
    group = (
        np.unique(groups, return_inverse=True)[1] if len(set(groups)) > 1 else np.arange(len(known))
    )
    sample = np.random.default_rng(0).permutation(len(known))[:SAMPLE]
    chunks = (sample[rows] for rows in gen_batches(len(sample), CHUNK))
    nearest = [
        (known[rows] @ known.T).max(axis=1, where=group[rows, None] != group, initial=-1)
        for rows in chunks
    ]
    return float(np.quantile(1 - np.concatenate(nearest), FAMILIAR_SHARE))
