"""Simulated bright-field micrographs of crystals, with captions that are true by construction."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

RGB = tuple[int, int, int]

COLOURS: dict[str, RGB] = {
    "red": (220, 40, 45),
    "yellow": (245, 205, 20),
    "green": (35, 165, 70),
    "blue": (35, 100, 230),
    "purple": (165, 55, 200),
}
COLOURLESS: RGB = (225, 228, 235)
SIZES = {"small": (0.26, 0.31), "large": (0.41, 0.46)}  # length, as a fraction of the field
COUNTS = {1: "one", 2: "two", 3: "three", 4: "four", 5: "five", 6: "six"}

_OVERSAMPLING = 3  # Pillow draws jagged edges, so draw large and shrink
_LIGHT_DIRECTION = np.exp(-0.75j * np.pi)  # facets that face the top left are the brightest


@dataclass(frozen=True)
class Crystal:
    """One object under the microscope. Lengths are in pixels and the angle is in radians."""

    habit: str
    centre: tuple[float, float]
    length: float
    angle: float = 0.0
    colour: RGB = COLOURLESS

    def __post_init__(self) -> None:
        _require("habit", self.habit, HABITS)


@dataclass(frozen=True)
class Scene:
    """What a caption says about a micrograph."""

    habit: str
    colour: str
    size: str
    count: int

    def __post_init__(self) -> None:
        _require("habit", self.habit, HABITS)
        _require("colour", self.colour, tuple(COLOURS))
        _require("size", self.size, tuple(SIZES))
        _require("count", self.count, tuple(COUNTS))

    @property
    def caption(self) -> str:
        """For example, "two small blue needles"."""
        plural = "s" if self.count > 1 else ""
        return f"{COUNTS[self.count]} {self.size} {self.colour} {self.habit}{plural}"


def all_scenes(counts: Sequence[int] = (1, 2, 3)) -> list[Scene]:
    """Every combination of habit, colour, size and count, once."""
    return [Scene(*values) for values in itertools.product(HABITS, COLOURS, SIZES, counts)]


def draw_scene(scene: Scene, rng: np.random.Generator, pixels: int = 224) -> Image.Image:
    """A square micrograph of `scene`. Positions, angles, tints, lamp and noise are random."""
    cells = 2 if scene.count <= 4 else 3  # a crystal to a grid cell, so that all can be counted
    crystals = []
    for cell in rng.permutation(cells**2)[: scene.count]:
        length = rng.uniform(*SIZES[scene.size]) * 2 / cells
        slack = (0.94 / cells - length) / 2  # leaves a gap between neighbours
        x, y = (np.array(divmod(cell, cells)) + 0.5) / cells + rng.uniform(-slack, slack, 2)
        tint = _rgb(np.array(COLOURS[scene.colour]) + rng.normal(0, 10, 3))
        angle = rng.uniform(0, 2 * np.pi)
        crystals.append(
            Crystal(scene.habit, (x * pixels, y * pixels), length * pixels, angle, tint)
        )
    lamp = _rgb(rng.uniform(190, 240) + rng.normal(0, 3, 3))
    return draw_field((pixels, pixels), crystals, rng, background=lamp, shading=0.08, noise=3.0)


def draw_field(
    size: tuple[int, int],
    crystals: Sequence[Crystal],
    rng: np.random.Generator,
    *,
    background: RGB = (222, 220, 208),
    shading: float = 0.06,
    noise: float = 2.0,
) -> Image.Image:
    """An RGB bright-field view, `size` = (width, height), of `crystals` lit from below.

    `background` is the empty field's colour, `shading` the fraction of the light lost half a field
    from the lamp's centre, and `noise` the camera's standard deviation in grey levels.
    """
    width, height = size
    canvas = Image.new("RGB", (width * _OVERSAMPLING, height * _OVERSAMPLING), "white")
    pen = ImageDraw.Draw(canvas, "RGBA")
    for crystal in crystals:
        _draw_crystal(pen, crystal, rng)
    in_focus = canvas.reduce(_OVERSAMPLING).filter(ImageFilter.GaussianBlur(0.35))
    transmitted = np.asarray(in_focus, dtype=np.float32) / 255
    light = _illumination(size, shading, rng)[..., None] * np.array(background, dtype=np.float32)
    grain = noise * rng.standard_normal((height, width, 1), dtype=np.float32)
    return Image.fromarray((transmitted * light + grain).round().clip(0, 255).astype(np.uint8))


class _Face(NamedTuple):
    """A flat face of a crystal of length 1. Points are complex numbers, which turn by a product."""

    corners: np.ndarray
    opacity: float
    tilt: complex = 0  # the way it slopes; a tilted face bends light away and looks darker
    edge: float = 0  # opacity of its dark outline


def _needle(rng: np.random.Generator) -> Iterator[_Face]:
    half_width = rng.uniform(0.04, 0.065)
    upper = np.array([-0.5, -0.44 + half_width * 1j, 0.2 + half_width * 0.8j, 0.5])
    yield _Face(upper, 0.95, tilt=0.6j)
    yield _Face(upper.conj(), 0.95, tilt=-0.6j)
    yield _Face(np.concatenate([upper, upper.conj()[::-1]]), 0, edge=0.75)


def _plate(rng: np.random.Generator) -> Iterator[_Face]:
    hexagon = 0.5 * np.exp(1j * np.pi / 3 * np.arange(6))
    outline = hexagon.real + 1j * hexagon.imag * rng.uniform(0.8, 1.0)
    yield _Face(outline, rng.uniform(0.4, 0.55), edge=0.6)
    growth_step = outline * rng.uniform(0.45, 0.7) + complex(*rng.uniform(-0.07, 0.07, 2))
    yield _Face(growth_step, 0.12, edge=0.15)


def _block(rng: np.random.Generator) -> Iterator[_Face]:
    corner = 0.5 * np.exp(1j * rng.uniform(0.6, np.pi / 4))
    base = np.array([corner, -corner.conjugate(), -corner, corner.conjugate()])
    top = base * rng.uniform(0.5, 0.65) + complex(*rng.uniform(-0.04, 0.04, 2))
    for side in range(4):
        outward = base[side - 1] + base[side]
        bevel = np.array([base[side - 1], base[side], top[side], top[side - 1]])
        yield _Face(bevel, 0.95, tilt=outward / abs(outward), edge=0.55)
    yield _Face(top, 0.8)


def _precipitate(rng: np.random.Generator) -> Iterator[_Face]:
    grains = 26
    centres = 0.46 * np.sqrt(rng.random(grains)) * np.exp(2j * np.pi * rng.random(grains))
    lumps = rng.uniform(0.025, 0.065, (grains, 5)) * np.exp(0.4j * np.pi * np.arange(5))
    for centre, lump in zip(centres, lumps, strict=True):
        yield _Face(centre + lump, 0.9, tilt=centre)


_FACES: dict[str, Callable[[np.random.Generator], Iterator[_Face]]] = {
    "needle": _needle,
    "plate": _plate,
    "block": _block,
    "precipitate": _precipitate,
}
HABITS = tuple(_FACES)


def _draw_crystal(pen: ImageDraw.ImageDraw, crystal: Crystal, rng: np.random.Generator) -> None:
    turn = complex(np.exp(1j * crystal.angle))
    line_width = max(1, round(_OVERSAMPLING * min(crystal.length / 40, 1 + crystal.length / 200)))
    for face in _FACES[crystal.habit](rng):
        corners = _OVERSAMPLING * (complex(*crystal.centre) + crystal.length * turn * face.corners)
        points = [(corner.real, corner.imag) for corner in corners.tolist()]
        facing = (face.tilt * turn / _LIGHT_DIRECTION).real
        brightness = 1 - 0.3 * abs(face.tilt) + 0.22 * facing
        if face.opacity:
            pen.polygon(points, fill=_ink(crystal.colour, brightness, face.opacity))
        if face.edge:
            pen.line([*points, points[0]], _ink(crystal.colour, 0.2, face.edge), line_width)


def _illumination(size: tuple[int, int], shading: float, rng: np.random.Generator) -> np.ndarray:
    """(height, width) relative brightness under a lamp that is a little off centre."""
    x, y = (np.linspace(0, 1, side, dtype=np.float32) - rng.uniform(0.25, 0.75) for side in size)
    return 1 - 4 * shading * (x**2 + y[:, None] ** 2)


def _ink(colour: RGB, brightness: float, opacity: float) -> tuple[int, ...]:
    return (*(int(channel * brightness) for channel in colour), int(255 * opacity))


def _rgb(channels: np.ndarray) -> RGB:
    red, green, blue = channels.clip(0, 255).astype(int).tolist()
    return red, green, blue


def _require(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise ValueError(f"Unknown {name} {value!r}. Choose from: {', '.join(map(str, choices))}.")
