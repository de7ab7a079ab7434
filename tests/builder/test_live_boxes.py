"""What the build adds to the site for CLIP in the page, and when it adds nothing."""

import pytest

from builder.playground.boxes import FOLDER, RUNTIME_BYTES
from builder.web import vendor


def test_no_file_of_the_site_exceeds_50_mb(site):
    assert list(site.glob(f"_static/{FOLDER}/image-*/weights-00.bin"))
    assert max(path.stat().st_size for path in site.rglob("*")) < 50_000_000


def test_the_welcome_page_leads_to_the_playground_before_its_first_section(site):
    article = (site / "book/welcome.html").read_text("utf-8").partition("<article")[2]
    assert 'href="playground.html"' in article.partition("<h2")[0]


def test_notebooks_hold_no_trace_of_a_box(site):
    assert not [path for path in site.glob("notebooks/*.ipynb") if b"live-" in path.read_bytes()]


def test_the_stated_size_of_the_runtime_is_that_of_the_pinned_version():
    if not (packages := vendor.fetch().packages):
        pytest.skip("needs npm")
    assert next(packages.rglob(vendor.ONNX_WASM)).stat().st_size == RUNTIME_BYTES


@pytest.mark.parametrize(
    ("settings", "text"),
    [("playground: false", "% live-clip: pictures\n\n% live-clip: playground_link"), ("", "Text.")],
)
def test_nothing_is_exported_when_it_is_switched_off_or_unused(course, settings, text):
    (course.folder / "course.yml").write_text(settings)
    course.chapter("one", "print(1)", text)
    assert course.build() == 0
    assert 'class="live' not in course.page("one")
    assert not (course.site / "_static" / FOLDER).exists()
    assert not list(course.site.rglob(vendor.ONNX_WASM))
