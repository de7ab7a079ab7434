"""What the text of the solar cell chapter says is true of the numbers on its built page."""

import re
from collections import Counter

import pandas as pd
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
    assert 0.7 < shown("by block")[0] < 0.76 < shown("random folds")[0] < 0.85
    assert shown("difference")[1] > 0


def test_no_remedy_closes_the_gap_and_only_own_labels_clearly_help(shown, outputs):
    assert shown("whole cells")[0] > shown("by block")[0]
    rows = re.findall(r"(\S.*?)\s+0\.\d\d\s+(0\.\d\d)" + SCORE, outputs)
    ladder = pd.DataFrame(rows, columns=["name", "with", "gain", "low", "high"])
    ladder = ladder.set_index("name").astype(float)
    assert len(ladder) == 6 and ladder["with"].max() < 0.85
    assert ladder["low"]["own labels"] > 0 > ladder["gain"]["tiles"]
    others = ladder.drop("own labels")
    assert others["gain"].max() < 0.035 and others["low"].max() <= 0.01
    assert others["gain"].drop("tiles").min() > -0.035


def test_the_target_is_missed_and_the_audit_sees_the_leak(shown, outputs):
    value, low, high = shown("balanced accuracy")
    assert low < shown("by block")[0] < value < 0.85 < high
    assert "A random split would add" in outputs and "A rule on brightness alone" in outputs
