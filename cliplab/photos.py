"""Eight everyday and scientific photographs that come with scikit-image, with their credits."""

from typing import NamedTuple

from PIL import Image
from skimage import data


class Photo(NamedTuple):
    image: Image.Image
    caption: str
    credit: str


# scikit-image's name, our caption, and the credit that scikit-image gives.
# All eight are inside its wheel, so nothing is downloaded.
_CATALOGUE = (
    ("chelsea", "a tabby cat", "Stéfan van der Walt, CC0"),
    ("coffee", "a cup of coffee", "Rachel Michetti, CC0"),
    ("astronaut", "an astronaut in an orange suit", "NASA, public domain"),
    ("rocket", "a rocket on its launch pad", "SpaceX, public domain"),
    ("hubble_deep_field", "galaxies in deep space", "NASA, public domain"),
    ("coins", "old Greek coins", "Brooklyn Museum, no known copyright restrictions"),
    ("retina", "the retina of a human eye", "Mikael Häggström, CC0"),
    (
        "immunohistochemistry",
        "stained tissue on a slide",
        "Center for Microscopy and Molecular Imaging, no known copyright restrictions",
    ),
)


def load_photos() -> list[Photo]:
    """The photographs as RGB images, each with a caption that describes it and its credit."""
    return [
        Photo(Image.fromarray(getattr(data, name)()).convert("RGB"), caption, credit)
        for name, caption, credit in _CATALOGUE
    ]
