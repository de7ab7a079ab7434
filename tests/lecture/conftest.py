from pathlib import Path

import jupytext
import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest

BOOK = Path(__file__).parents[2] / "book"


class Chapter:
    """The cells of a page of the book, to be run in this process."""

    def __init__(self, name):
        self.text = (BOOK / f"{name}.md").read_text(encoding="utf-8")
        self.cells = [
            c for c in jupytext.reads(self.text, "md:myst").cells if c.cell_type == "code"
        ]
        self.names = {}

    def run(self, *fragments, **given):
        """Run the first cell that holds each fragment, with these variables set."""
        self.names.update(given)
        for fragment in fragments:
            self._execute(next(cell.source for cell in self.cells if fragment in cell.source))
        return self.names

    def run_all(self, without=()):
        for cell in self.cells:
            if not any(fragment in cell.source for fragment in without):
                self._execute(cell.source)
        return self.names

    def _execute(self, source):
        exec(source, self.names)
        plt.close("all")


@pytest.fixture
def chapter():
    return Chapter


@pytest.fixture(autouse=True)
def _restore_display_settings():
    plt.switch_backend("agg")
    with mpl.rc_context(), np.printoptions():
        yield
    plt.close("all")
