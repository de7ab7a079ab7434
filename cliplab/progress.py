"""The course's one progress bar."""

import os
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def quiet() -> bool:
    """Whether ``CLIPLAB_QUIET=1`` asks for no progress output, as the book build does."""
    return os.environ.get("CLIPLAB_QUIET") == "1"


def progress(iterable: Iterable[Any] | None, description: str, total: int | None = None) -> tqdm:
    """Return a bar that appears only once the work has taken a second."""
    return tqdm(iterable, desc=description, total=total, delay=1, disable=quiet())
