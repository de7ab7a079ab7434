"""What the text of the solar cell chapter says is true of the numbers on its built page."""

import re
from collections import Counter

import pytest
from bs4 import BeautifulSoup

import cliplab
from cliplab.data.solar_cells import cell_table

SCORE = r"\s+(-?\d\.\d\d) \((-?\d\.\d\d) to (-?\d\.\d\d)\)"


@pytest.fixture(scope="module")
def outputs(site):
    page = (site / "book" / "solar_cells.html").read_text(encoding="utf-8")
    cells = BeautifulSoup(page, "html.parser").select(".cell_output")
    return "\n".join(cell.get_text(" ") for cell in cells)


@pytest.fixture(scope="module")
def shown(outputs):
    """The first score after a name: its value, and the low and high ends of its interval."""
    return lambda name: [float(number) for number in re.search(name + SCORE, outputs).groups()]


def test_the_blocks_follow_the_types_and_hold_every_cell():
    cells, table = cliplab.load_solar_cells(), cell_table()
    assert Counter(cells.labels) == {"defective": 821, "sound": 1803}
    assert len(set(cells.groups)) == 44
    assert table.groupby("block")["type"].nunique().max() == 1
    assert cells.images[-1].size == (300, 300)


def test_words_fail_labels_rescue_and_neighbours_leak(shown, outputs):
    assert "modules of about 60: 44" in outputs
    assert max(shown(name)[0] for name in ("plain", "visual", "expert")) < 0.6
    assert 0.7 < shown("by block")[0] < 0.8 < shown("random folds")[0] < 0.86
    assert shown("difference")[1] > 0


def test_no_remedy_closes_the_gap(shown):
    probe = shown("probe")[0]
    assert shown("tiles")[0] < probe + 0.015
    for name in ("SigLIP", "fine-tuned", "all labels"):
        assert shown(name)[0] == pytest.approx(probe, abs=0.035)
    assert probe + 0.035 < shown("own labels")[0] < 0.855


def test_the_target_is_missed_and_the_audit_sees_the_leak(shown, outputs):
    value, low, high = shown("balanced accuracy")
    assert low < shown("by block")[0] < value < 0.85 < high
    assert "A random split would add" in outputs and "The best rival is brightness" in outputs
