import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CLIPLAB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def picture():
    """Make a smooth colour picture, different for each seed."""

    def make(seed=0, size=(60, 40)):
        blobs = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
        return Image.fromarray(blobs).resize(size, Image.Resampling.BICUBIC)

    return make


@pytest.fixture
def folder(tmp_path, picture):
    """Make a folder with a picture under each name."""

    def make(*names):
        root = tmp_path / "mine"
        for seed, name in enumerate(names):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            picture(seed).save(root / name)
        return root

    return make
