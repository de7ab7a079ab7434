"""Which pieces of a page belong to which caption.

Each caption claims the drawing next to it, and the claims then grow piece by piece, nearest first,
without ever covering running text or one another. Tables claim too, and so stay out of figures.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

from cliplab.data.papers.page_boxes import Box
from cliplab.data.papers.page_layout import Layout, Piece
from cliplab.data.papers.paragraphs import Paragraph

# Distances in points
CAPTION_REACH = 200  # from a caption to its drawing, across axis labels and white space
ART_REACH = 110  # between panels
TEXT_REACH = 18  # from a drawing to its labels
SMALLEST_FIGURE = 40
FULL_PAGE = 0.25  # the share of a page from which a figure may have its caption on another

# Styles, the commonest first: how much further away a drawing seems on each side of its caption.
NEAREST = {"above": 0, "below": 0, "beside": 0}
STYLES = [{"above": 0, "below": 200}, {"above": 200, "below": 0}, NEAREST]


@dataclass(eq=False)
class Claim:
    caption: Paragraph
    box: Box
    side: str
    art: float = 0  # the area of its drawings

    @property
    def is_figure(self) -> bool:
        return names_figure(self.caption)


def names_figure(caption: Paragraph) -> bool:
    return "Table" not in caption.label


def claim_figures(layout: Layout) -> list[Claim]:
    """The page's figures, under the style that leaves the fewest drawings without a caption."""
    if not any(map(names_figure, layout.captions)):
        return []
    trials = [_Page(layout).claim(style).claim(NEAREST).claims for style in STYLES]
    best = max(trials, key=lambda claims: sum(c.art for c in claims if c.is_figure) // 500)
    figures = [
        claim
        for claim in best
        if claim.is_figure and max(claim.box.width, claim.box.height) >= SMALLEST_FIGURE
    ]
    for figure in figures:
        _add_second_column(figure, layout.prose)
    return figures


def full_page_figure(layout: Layout) -> Box | None:
    """The drawings of a page that has no running text, if they fill much of it."""
    if layout.prose or not any(piece.is_art for piece in layout.pieces):
        return None
    box = reduce(Box.__or__, (piece.box for piece in layout.pieces))
    return box if box.area > FULL_PAGE * layout.box.area else None


def _add_second_column(figure: Claim, prose: list[Paragraph]) -> None:
    """Under a wide figure, the caption may go on in the next column."""
    first, box = figure.caption.lines[0], figure.box.turned(figure.caption.turns)
    for paragraph in sorted(prose, key=lambda each: each.lines[0].box.left):
        line = paragraph.lines[0]
        if (
            figure.side == "above"
            and (line.turns, line.size) == (first.turns, first.size)
            and abs(line.baseline - first.baseline) < 2
            and first.box.right < line.box.left < box.right - line.box.width / 3
        ):
            figure.caption = Paragraph(figure.caption.lines + paragraph.lines)


def _side(caption: Paragraph, box: Box) -> str:
    """Where the box lies as the caption is read; empty if it lies diagonally."""
    text, box = caption.box.turned(caption.turns), box.turned(caption.turns)
    if text.gap_x(box) < 0:
        return "above" if box.top < text.top else "below"
    return "beside" if text.gap_y(box) < 0 else ""


class _Page:
    def __init__(self, layout: Layout) -> None:
        self.captions, self.inner = layout.captions, layout.inner
        self.walls = [each.box.grown(-2) for each in layout.prose + layout.captions]
        self.free = list(layout.pieces)
        self.claims: list[Claim] = []

    def claim(self, style: dict[str, int]) -> "_Page":
        """Give a claim to the captions that have none, and grow all claims."""
        offers = [offer for caption in self.captions for offer in self._offers(caption, style)]
        for _, claim, piece in sorted(offers, key=lambda offer: offer[0]):
            if piece in self.free and not any(
                other.caption is claim.caption or other.box.holds(piece.box.centre)
                for other in self.claims
            ):
                self.claims.append(claim)
                self._take(claim, piece.box)
        while steps := list(self._steps()):
            _, claim, box = min(steps, key=lambda step: step[0])
            self._take(claim, box)
        return self

    def _offers(
        self, caption: Paragraph, style: dict[str, int]
    ) -> Iterator[tuple[float, Claim, Piece]]:
        """The pieces that a caption could start from, each with its cost."""
        is_figure, text = names_figure(caption), caption.box
        sides = style if is_figure else NEAREST
        for piece in self.free:
            gap = text.gap(piece.box)
            if gap > (CAPTION_REACH if is_figure else 2 * TEXT_REACH) or (
                is_figure and not piece.is_art
            ):
                continue
            side = _side(caption, piece.box)
            between = _between(text, piece.box)
            if side in sides and not any(between.gap(wall) < 0 for wall in self.walls):
                yield gap + sides[side], Claim(caption, piece.box, side), piece

    def _steps(self) -> Iterator[tuple[tuple[bool, float], Claim, Box]]:
        """Each claim's best next piece. Pieces in line with its caption go before any others."""
        for claim in self.claims:
            text = claim.caption.box
            walls = self.walls + [c.box.grown(-1) for c in self.claims if c is not claim]
            near = []
            for piece in self.free:
                gap = claim.box.gap(piece.box)
                if gap > ART_REACH:
                    continue
                on_the_way = claim.side != "beside" and (claim.box | text).holds(piece.box)
                is_panel = piece.is_art and piece.box.gap(self.inner) < 0  # and so no logo
                if gap < TEXT_REACH or (claim.is_figure and (is_panel or on_the_way)):
                    near.append(((_side(claim.caption, piece.box) != claim.side, gap), piece.box))
            for cost, box in sorted(near):
                box |= claim.box
                if all(box.gap(wall) >= 0 for wall in walls):
                    yield cost, claim, box
                    break

    def _take(self, claim: Claim, box: Box) -> None:
        claim.box = box
        claim.art += sum(p.box.area for p in self.free if p.is_art and box.holds(p.box))
        self.free = [piece for piece in self.free if not box.holds(piece.box)]


def _between(one: Box, other: Box) -> Box:
    """The space between two boxes that face each other."""
    _, left, right, _ = sorted([one.left, one.right, other.left, other.right])
    _, top, bottom, _ = sorted([one.top, one.bottom, other.top, other.bottom])
    return Box(left, top, right, bottom)
