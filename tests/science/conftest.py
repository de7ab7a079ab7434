"""Runs the chapters' own cells, so that the tests check the code that students see."""

import re
from pathlib import Path

import jupytext
import matplotlib.pyplot as plt
import pytest

BOOK = Path(__file__).parents[2] / "book"


class Chapter:
    """A chapter's code cells by section, without those that only draw, and their namespace."""

    def __init__(self, name):
        self.names = {}
        self.sections = {"": []}
        cells = self.sections[""]
        for cell in jupytext.read(BOOK / f"{name}.md").cells:
            if cell.cell_type == "markdown":
                for heading in re.findall(r"^## (.+)", cell.source, re.MULTILINE):
                    cells = self.sections[heading] = []
            elif "hide-input" not in cell.metadata.get("tags", []):
                cells.append(cell.source)

    def __getitem__(self, name):
        return self.names[name]

    def run_cells(self, sources):
        with plt.rc_context():
            for source in sources:
                exec(source, self.names)
        plt.close("all")

    def run_through(self, last_heading):
        headings = list(self.sections)
        for heading in headings[: headings.index(last_heading) + 1]:
            self.run_cells(self.sections[heading])
        return self


@pytest.fixture(scope="session")
def open_chapter():
    return Chapter
