"""A named, labelled set of images whose pixels stay on disk until they are asked for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from cliplab.data.brightness import Scale, checked_scale, scale_for_set
from cliplab.data.images import ImageLike, Scaled, open_image, span_of_counts
from cliplab.progress import in_threads


class Images(Sequence[Image.Image]):
    """Indexes like an array: a number opens one image; a slice, list or mask gives a subset."""

    def __init__(self, sources: Iterable[ImageLike]) -> None:
        self.sources = list(sources)

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int | np.integer):
            return open_image(self.sources[index])
        return Images(self.sources[i] for i in np.arange(len(self))[index])

    def __repr__(self) -> str:
        return f"<{len(self)} images>"

    def with_scale(self, scale: Sequence[float] | None) -> "Images":
        """Return these images under another brightness scale; None leaves them as they are."""
        if scale is None:
            return self
        checked = checked_scale(scale)
        plain = (s.source if isinstance(s, Scaled) else s for s in self.sources)
        return Images(Scaled(source, checked) for source in plain)

    def thumbnails(self, longest_side: int = 256) -> list[Image.Image]:
        """Return small copies, for figures that would otherwise hold every full-size picture."""
        return [open_image(source, longest_side) for source in self.sources]


@dataclass(frozen=True, repr=False, eq=False)
class ImageSet:
    """Named, labelled images. Images of one group, such as one photograph, are not independent."""

    images: Images
    names: list[str]
    labels: np.ndarray  # "" where an image has no label
    groups: np.ndarray
    source: str  # "real" or "simulated" for the crystal tiles, else the folder or zip
    skipped: dict[str, str] = field(default_factory=dict)  # file name → why it was left out
    captions: list[str] | None = None
    scale: Scale | None = None  # the counts shown black and white; None for 8 bits

    def __post_init__(self) -> None:
        for name in ("names", "labels", "groups", "captions"):
            if (column := getattr(self, name)) is not None and len(column) != len(self.images):
                raise ValueError(f"There are {len(self.images)} images but {len(column)} {name}.")

    @classmethod
    def from_images(
        cls,
        images: Iterable[ImageLike] | ImageLike,
        labels: Iterable[object] | None = None,
        groups: Iterable[object] | None = None,
        names: Iterable[str] | None = None,
        captions: Iterable[str] | None = None,
        source: str = "",
        skipped: dict[str, str] | None = None,
        scale: Sequence[float] | None = None,
    ) -> "ImageSet":
        """Make a set of PIL images or files, in their order. By default each is its own group."""
        sources = list(sources_of(images))
        if scale is None:  # images taken from another set keep its scale
            scale = next((s.scale for s in sources if isinstance(s, Scaled)), None)
        shared = scale_for_set(list(in_threads(span_of_counts, sources)), scale)
        if names is None:
            names = (str(s) if isinstance(s, str | Path) else str(n) for n, s in enumerate(sources))
        names = list(names)
        return cls(
            images=Images(sources).with_scale(shared),
            names=names,
            labels=np.array([""] * len(names) if labels is None else list(labels), str),
            groups=np.array(names if groups is None else list(groups), str),
            source=source,
            skipped=skipped or {},
            captions=None if captions is None else list(captions),
            scale=shared,
        )

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        counts = sorted(Counter(self.labels.tolist()).items())
        classes = ", ".join(f"{count} {label or 'unlabelled'}" for label, count in counts)
        return f"<{len(self)} images in {len(set(self.groups))} groups: {classes}>"


def sources_of(images: Iterable[ImageLike] | ImageLike | ImageSet) -> Iterable[ImageLike]:
    """Return the images of a set, of a list or just the one, unopened."""
    if isinstance(images, ImageSet):
        images = images.images
    if isinstance(images, Images):
        return images.sources
    if isinstance(images, str | Image.Image) or not isinstance(images, Iterable):
        return [images]
    return images
