"""Finding figures in PDFs. Panels are blocks of one colour each, so a crop shows what it holds."""

import csv
import io
import re
import textwrap
from difflib import SequenceMatcher

import matplotlib.style
import numpy as np
import pypdfium2 as pdfium
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox
from PIL import Image

import cliplab
from cliplab.data.images import ImageError
from cliplab.data.papers import course_papers, pdf_figures
from cliplab.data.papers.drawn.composed_paper import compose_paper

COLOURS = {"red": (255, 0, 0), "lime": (0, 255, 0), "blue": (0, 0, 255), "cyan": (0, 255, 255)}
PROSE = "The crystals were washed with water and dried in air before they were weighed again. "
LEFT, RIGHT, COLUMN = 50, 310, 240

pytestmark = pytest.mark.usefixtures("empty_cache")


class Page:
    """Places are in points from the top left corner."""

    def __init__(self):
        self.figure = Figure(figsize=(600 / 72, 800 / 72))
        self.ax = self.figure.add_axes((0, 0, 1, 1), xlim=(0, 600), ylim=(800, 0))
        self.ax.set_axis_off()

    def text(self, x, y, text, size=8, **style):
        self.ax.text(x, y, text, size=size, va="top", **style)
        return self

    def prose(self, x, y, start="", width=48):
        return self.text(x, y, textwrap.fill(start + 2 * PROSE, width), 9)

    def panel(self, x, y, colour, width=100, height=100, bitmap=False):
        if bitmap:
            pixels = np.full((4, 4, 3), COLOURS[colour], np.uint8)
            self.ax.imshow(pixels, extent=(x, x + width, y + height, y), aspect="auto")
        else:
            self.ax.add_patch(Rectangle((x, y), width, height, color=colour))
        return self

    def table(self, x, y):
        self.text(x, y, "Table 1. Yields.")
        for row in range(3):
            self.ax.plot([x, x + COLUMN], [y + 14 + 16 * row] * 2, color="cyan", snap=False)
            self.text(x, y + 18 + 16 * row, "THF").text(x + 150, y + 18 + 16 * row, "91")
        return self


def pdf_of(*pages):
    content = io.BytesIO()
    with matplotlib.style.context(["default", {"pdf.fonttype": 42}]), PdfPages(content) as pdf:
        for page in pages:
            pdf.savefig(page.figure)
    return content.getvalue()


@pytest.fixture
def load(tmp_path):
    def load(*pages):
        (tmp_path / "paper.pdf").write_bytes(pdf_of(*pages))
        return cliplab.load_papers(tmp_path / "paper.pdf")

    return load


def contents(papers):
    """The colours in each figure, by its number."""
    found = {}
    for figure, picture in zip(papers.images.sources, papers.images, strict=True):
        present = {colour for _, colour in picture.getcolors(10**6)}
        found[figure.number] = [name for name, colour in COLOURS.items() if colour in present]
    assert len(found) == len(papers)
    return found


@pytest.mark.parametrize(
    ("label", "number"),
    [
        ("Figure 1.", "Figure 1"),
        ("Fig. 2", "Figure 2"),
        ("FIGURE 10 |", "Figure 10"),
        ("F I G U R E 4", "Figure 4"),
        ("FIG. 2.3:", "Figure 2.3"),
        ("Figure S7.", "Figure S7"),
        ("Figure 5\n", "Figure 5"),
        ("Scheme 1", "Scheme 1"),
        ("Extended Data Fig. 1 |", "Extended Data Figure 1"),
    ],
)
def test_labels_as_publishers_write_them(load, label, number):
    page = Page().prose(LEFT, 100).panel(LEFT, 200, "red")
    papers = load(page.text(LEFT, 310, f"{label} Spectra of the prod-\nuct in water."))
    assert papers.names == [f"paper.pdf, {number}, page 1"]
    assert papers.captions == ["Spectra of the product in water."]
    assert papers.groups.tolist() == ["paper.pdf"]


def test_two_columns_with_a_logo_a_table_and_several_bitmaps(load):
    page = Page().panel(LEFT, 20, "cyan", 60, 30)
    page.panel(LEFT, 100, "red", bitmap=True).panel(LEFT + 130, 100, "lime", bitmap=True)
    page.text(LEFT, 210, "Figure 1. Two panels.").prose(LEFT, 240)
    page.table(RIGHT, 90).panel(RIGHT, 175, "blue", COLUMN).text(RIGHT, 285, "Figure 2. One.")
    assert contents(load(page)) == {"Figure 1": ["red", "lime"], "Figure 2": ["blue"]}


def test_a_wide_figure_whose_caption_goes_on_in_the_second_column(load):
    page = Page().panel(LEFT, 100, "red", COLUMN).panel(RIGHT, 100, "lime", COLUMN)
    page.text(
        LEFT, 210, "Fig. 1 | The caption starts in this column and\nit goes on for some time in the"
    )
    page.text(RIGHT, 210, "next one, where it has many more words\nand then ends.").prose(LEFT, 260)
    papers = load(page)
    assert contents(papers) == {"Figure 1": ["red", "lime"]}
    assert "in the next one" in papers.captions[0]


def test_captions_above(load):
    page = Page().text(LEFT, 100, "Figure 1. First.").panel(LEFT, 115, "red")
    page.text(LEFT, 225, "Figure 2. Second.").panel(LEFT, 245, "lime").prose(LEFT, 370)
    assert contents(load(page)) == {"Figure 1": ["red"], "Figure 2": ["lime"]}


def test_a_scheme_under_its_title_and_a_figure_over_its_caption(load):
    page = Page().prose(LEFT, 80).text(LEFT, 150, "Scheme 1. Synthesis").panel(LEFT, 165, "red")
    page.panel(LEFT, 300, "lime").text(LEFT, 408, "Figure 1. Result.")
    assert contents(load(page)) == {"Scheme 1": ["red"], "Figure 1": ["lime"]}


def test_captions_beside(load):
    page = Page().text(LEFT, 100, "Fig. 1 a Spectra\nof the product").panel(200, 100, "red", 300)
    page.text(LEFT, 230, "Fig. 2 Second").panel(200, 230, "lime", 300).prose(LEFT, 360, width=90)
    assert contents(load(page)) == {"Figure 1": ["red"], "Figure 2": ["lime"]}


@pytest.mark.parametrize(
    "mention",
    [
        "Figure 3 shows that ",
        "Figure 3b is clear. ",
        "Fig. 3 (a) and (b) show that ",
        "Figure 3, as we saw, is clear. ",
        "All of this can be seen very well in the curves of\nFigure 3. ",
    ],
)
def test_a_mention_is_no_caption(load, mention):
    page = Page().text(LEFT, 100, mention + "the sample was\n" + PROSE, 9).panel(LEFT, 150, "red")
    page.panel(LEFT, 270, "lime").text(LEFT, 380, "Figure 1. Real.")
    papers = load(page)
    assert (contents(papers), papers.skipped) == ({"Figure 1": ["red", "lime"]}, {})


@pytest.mark.parametrize("box", [{"fill": False, "color": "cyan"}, {"color": "#dde4ee"}])
def test_a_frame_or_tint_around_figure_and_caption_is_left_out(load, box):
    page = Page()
    page.ax.add_patch(Rectangle((40, 90), 400, 150, **box))
    [picture] = load(page.panel(LEFT, 100, "red").text(LEFT, 215, "Figure 1. Boxed.")).images
    assert picture.width == pytest.approx(picture.height, abs=8)


def test_text_that_is_clipped_away_is_not_read(load):
    page = Page().panel(LEFT, 100, "red").text(LEFT, 210, "Figure 1. Seen.")
    page.panel(RIGHT, 100, "lime", 5, 5).text(LEFT, 150, "Figure 9. Hidden.", clip_on=True)
    page.ax.texts[-1].set_clip_box(Bbox.from_bounds(0, 0, 10, 10))
    assert load(page).captions == ["Seen."]


@pytest.mark.parametrize("viewer_turns_it", [0, 90])
def test_a_sideways_figure_comes_out_upright(tmp_path, viewer_turns_it):
    page = Page().panel(100, 400, "red", 100, 200).panel(100, 180, "lime", 100, 200)
    page.text(215, 450, "Figure 1. Read from the side.", rotation=90)
    document = pdfium.PdfDocument(pdf_of(page))
    document[0].set_rotation(viewer_turns_it)
    document[0].set_cropbox(30, 40, 580, 770)
    document.save(tmp_path / "turned.pdf")
    [picture] = cliplab.load_papers(tmp_path).images
    assert picture.width > 2 * picture.height
    assert picture.getpixel((picture.width // 4, picture.height // 2)) == COLOURS["red"]


def test_a_full_page_figure_takes_the_caption_that_faces_it(load):
    caption = Page().prose(LEFT, 100).text(LEFT, 600, "Figure 1. On the next page.")
    papers = load(caption, Page().panel(LEFT, 100, "red", 480, 550))
    assert papers.names == ["paper.pdf, Figure 1, page 2"]


def test_a_caption_without_a_drawing_is_reported(load):
    page = Page().panel(LEFT, 100, "red").text(LEFT, 210, "Figure 1. Here.").prose(LEFT, 240)
    papers = load(page.text(LEFT, 400, "Figure 2. Lost."))
    assert list(papers.skipped) == ["paper.pdf, Figure 2, page 1"]


def test_a_caption_under_a_listing_does_not_take_the_next_figures_legend(load):
    page = (
        Page()
        .text(LEFT, 100, "x = 1")
        .text(LEFT, 120, "Figure 1. A program that counts the crystals in a vial.")
    )
    page.panel(LEFT, 150, "red", 100, 150).panel(LEFT, 250, "red", 200, 50)
    papers = load(page.panel(LEFT + 160, 145, "lime", 50, 50).text(LEFT, 310, "Figure 2. Steps."))
    assert contents(papers) == {"Figure 2": ["red", "lime"]}
    assert list(papers.skipped) == ["paper.pdf, Figure 1, page 1"]


ENCRYPTED = b"""%%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [] /Count 0>> endobj
3 0 obj <</Filter /Standard /V 1 /R 2 /P -4 /O (%b) /U (%b)>> endobj
trailer <</Root 1 0 R /Encrypt 3 0 R /ID [(a) (a)]>>
""" % (32 * b"o", 32 * b"u")


def test_unusable_pdfs_are_named_and_the_rest_are_read(tmp_path, monkeypatch, capsys):
    good = pdf_of(Page().panel(LEFT, 100, "red").text(LEFT, 210, "Figure 1. Here."))
    Image.new("L", (300, 400), 200).save(tmp_path / "scanned.pdf")
    files = {
        "good.PDF": good,
        "encrypted.pdf": ENCRYPTED,
        "damaged.pdf": b"<html>Sign in to read this article</html>",
        "MB.pdf": good + bytes(100_000),
        "pages.pdf": pdf_of(Page(), Page(), Page()),
        "no figure.pdf": pdf_of(Page().prose(LEFT, 100)),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.setattr(pdf_figures, "MAX_BYTES", 100_000)
    monkeypatch.setattr(pdf_figures, "MAX_PAGES", 2)

    papers = cliplab.load_papers(tmp_path)
    assert papers.groups.tolist() == ["good.PDF"]
    assert len(papers.skipped) == capsys.readouterr().out.count("Left out") == 6
    assert all(name.removesuffix(".pdf") in reason for name, reason in papers.skipped.items())

    (tmp_path / "good.PDF").write_bytes(files["no figure.pdf"])
    monkeypatch.setenv("CLIPLAB_CACHE", str(tmp_path / "another cache"))
    with pytest.raises(ImageError, match="PDF has changed"):
        papers.images[0]


def test_the_composed_paper_stands_in_for_the_real_ones(monkeypatch):
    monkeypatch.setenv("CLIPLAB_PAPERS", "simulated")
    folder = course_papers.example_papers()
    papers = cliplab.load_papers(folder)
    assert (len(papers), papers.skipped) == (12, {})
    assert set() < set(course_papers.example_axes()) <= set(papers.names)
    assert "made up" in course_papers.example_credit()
    assert (folder / course_papers.COMPOSED).read_bytes() == compose_paper()


def test_a_named_folder_without_the_papers_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("CLIPLAB_PAPERS", str(tmp_path))
    with pytest.raises(course_papers.PapersUnavailable, match=r"PMC7052380\.pdf.*simulated"):
        course_papers.example_papers()


def test_the_real_papers_are_downloaded_and_match_their_publishers_captions(
    shared, serve, tmp_path, monkeypatch
):
    monkeypatch.setenv("CLIPLAB_PAPERS", str(shared / "papers"))
    for name, file in course_papers.paper_files().items():
        (tmp_path / "upstream" / name).parent.mkdir(parents=True)
        (tmp_path / "upstream" / name).symlink_to(file)
    monkeypatch.delenv("CLIPLAB_PAPERS")
    with serve(tmp_path / "upstream") as url:
        monkeypatch.setattr(course_papers, "SOURCES", [url])
        papers = cliplab.load_papers(course_papers.example_papers())

    def letters(text):
        return re.sub(r"\W", "", text)

    found = {(each.paper, each.number): letters(each.caption) for each in papers.images.sources}
    with (shared / "papers" / "captions.csv").open(encoding="utf-8") as file:
        truth = {
            (row["file"], re.sub(r"Fig\.", "Figure", row["figure"])): letters(row["caption"])
            for row in csv.DictReader(file)
        }
    assert (len(papers), found.keys()) == (37, truth.keys())
    for key, caption in truth.items():
        assert SequenceMatcher(None, caption, found[key], autojunk=False).ratio() > 0.9, key
    assert set() < set(course_papers.example_axes()) <= set(papers.names)
