"""Rectangles on a page, in points from its top left corner."""

from typing import NamedTuple


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> "Box":
        return Box(*2 * ((self.left + self.right) / 2, (self.top + self.bottom) / 2))

    def __or__(self, other: "Box") -> "Box":
        """The smallest box that holds both."""
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def gap_x(self, other: "Box") -> float:
        """The horizontal space between the two; negative where they share a column."""
        return max(self.left, other.left) - min(self.right, other.right)

    def gap_y(self, other: "Box") -> float:
        return max(self.top, other.top) - min(self.bottom, other.bottom)

    def gap(self, other: "Box") -> float:
        """The space between the two; negative where they overlap."""
        return max(self.gap_x(other), self.gap_y(other))

    def holds(self, other: "Box") -> bool:
        return self | other == self

    def turned(self, turns: int) -> "Box":
        """This box after quarter turns of the page, clockwise about its corner."""
        box = self
        for _ in range(turns % 4):
            box = Box(-box.bottom, box.left, -box.top, box.right)
        return box
