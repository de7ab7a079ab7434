"""Showing a detector's counts, which have more than 8 bits, as grey levels from 0 to 255.

A set's scale usually runs from 0 to its highest count. Hot pixels, saturated scale bars and a few
extreme images are left out, and a large offset is taken off. An image outside any set gets a scale
of its own by the same rule.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

Scale = tuple[float, float]  # the counts that are shown black and white

NO_DATA = 1e30  # float images mark a missing value with NaN, or with a number beyond this
STRAY_SHARE = 0.005
ROOM = 3  # unusual or unused counts get at most three times the grey levels of the usual ones


@dataclass(frozen=True)
class Counts:
    """An image as it was measured. ``paint`` makes the picture from its values as bytes."""

    values: np.ndarray  # (height, width) or (height, width, channels)
    paint: Callable[[np.ndarray], Image.Image] = Image.fromarray

    def picture(self, scale: Scale | None = None) -> Image.Image:
        """Return the picture on ``scale``, or else on a scale of its own."""
        black, white = scale or choose_scale([self.span()])
        levels = self.values.astype(np.float32).clip(black, white)
        levels -= black
        levels *= 255 / (white - black)
        return self.paint(np.nan_to_num(levels, copy=False).round().astype(np.uint8))

    def span(self) -> Scale:
        """Return the lowest and highest counts, leaving out dead, hot and saturated pixels."""
        values = self.values.astype(np.float32)
        usable = np.abs(values) < NO_DATA
        if not usable.any():
            raise ValueError("none of its pixels holds a finite number")
        if self.values.dtype.kind in "iu":  # a scale bar is drawn in the highest number there is
            unsaturated = self.values < np.iinfo(self.values.dtype).max
            usable = unsaturated if unsaturated.any() else usable
        return -_highest(-values, usable), _highest(values, usable)


def _highest(values: np.ndarray, usable: np.ndarray) -> float:
    """Return the highest count that a 3 × 3 patch reaches, or that more than stray pixels do."""
    patches = np.where(usable, values, -np.inf)
    for _ in range(2):
        patches = np.minimum(np.minimum(patches[:-2], patches[1:-1]), patches[2:]).swapaxes(0, 1)
    common = np.quantile(values[usable], 1 - STRAY_SHARE, method="nearest")
    return float(patches.max(initial=common))


def choose_scale(spans: Sequence[Scale]) -> Scale:
    """Return one scale for images with these spans, usually from 0 to the highest count.

    A few extreme images cannot dim all the others, and a large offset is taken off.
    """
    lows, highs = np.array(spans).T
    usual_low = min(np.quantile(lows, 0.25, method="nearest"), 0)
    usual_high = np.quantile(highs, 0.75, method="nearest")
    white = min(highs.max(), usual_high + ROOM * (usual_high - usual_low or math.inf))
    low = max(lows.min(), usual_low)
    black = _rounded(max(min(lows.min(), 0), low - ROOM * (white - low or math.inf)))
    return black, _rounded(white) if _rounded(white) > black else black + (abs(black) or 1)


def scale_for_set(spans: Sequence[Scale | None], wanted: Sequence[float] | None) -> Scale | None:
    """Return and print the scale of a set, in which an 8-bit image has None for its span."""
    deep = [span for span in spans if span]
    if not deep:
        return None
    black, white = choose_scale(deep) if wanted is None else checked_scale(wanted)
    print(
        f"Brightness: {black:.7g} is black and {white:.7g} is white in the {len(deep)} images that "
        "hold counts." + " To change that, pass scale=(black, white)." * (wanted is None)
    )
    margin = (white - black) / 50
    if flat := sum(high < black + margin or low > white + margin for low, high in deep):
        print(f"On this scale, {flat} of them are almost all black or all white.")
    return black, white


def checked_scale(scale: Sequence[float]) -> Scale:
    """Return a user's scale as two floats."""
    if np.shape(scale) != (2,) or not -math.inf < float(scale[0]) < float(scale[1]) < math.inf:
        raise ValueError(f"scale must be (black, white), such as (0, 4095), not {scale!r}.")
    return float(scale[0]), float(scale[1])


def _rounded(count: float) -> float:
    return float(f"{count:.7g}") + 0.0  # as it is printed, so that typing it in changes nothing
