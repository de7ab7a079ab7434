"""The whole site, page by page, with the network off."""

from urllib.parse import unquote, urldefrag, urlsplit

import pytest
from playwright.sync_api import expect

SURVEY = """async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent);
  return {
    links: all("a[href]").map((link) => link.href).filter((link) => typeof link === "string"),
    anchors: all("[id]").map((node) => node.id),
    formulas: all(".math mjx-container").length,
    untypeset: texts(".math:not(:has(mjx-container)), mjx-merror, mjx-mtext[style*=red]"),
    broken_images: all("img").filter((image) => !image.naturalWidth).map((image) => image.src),
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  };
}"""
CHARTS_DRAWN = "!document.querySelector('[data-chart]:not(:has(svg, canvas))')"


@pytest.fixture(scope="module")
def tour(visiting, site, site_url):
    """What a phone finds on each page, and the errors logged on the way."""
    paths = [*site.glob("*.html"), *site.glob("book/**/*.html")]
    pages = {}
    with visiting(site_url, viewport={"width": 360, "height": 740}) as visitor:
        page = visitor.context.new_page()
        for name in sorted(path.relative_to(site).as_posix() for path in paths):
            if name != "index.html":  # it only redirects
                page.goto(site_url + name)
                page.wait_for_function(CHARTS_DRAWN)
                pages[name] = page.evaluate(SURVEY)
        faults, visitor.faults = visitor.faults, []
    return pages, faults


def offenders(tour, key):
    return {name: found[key] for name, found in tour[0].items() if found[key]}


def test_every_page_loads_with_no_error_and_nothing_from_another_host(tour):
    pages, faults = tour
    assert {"book/contrastive_loss.html", "book/exercises/info_nce_loss.html"} <= pages.keys()
    assert faults == []
    assert offenders(tour, "broken_images") == {}


def test_every_link_within_the_site_has_a_target(tour, site, site_url):
    pages, broken = tour[0], set()
    for name, found in pages.items():
        for link in found["links"]:
            if urlsplit(link).netloc != urlsplit(site_url).netloc:
                continue
            address, anchor = map(unquote, urldefrag(link))
            target = address.removeprefix(site_url).partition("?")[0]
            exists = address.startswith(site_url) and (site / target).is_file()
            if not exists or (anchor and anchor not in pages.get(target, {}).get("anchors", ())):
                broken.add((name, link))
    assert broken == set()


def test_all_maths_is_typeset(tour):
    assert tour[0]["book/contrastive_loss.html"]["formulas"] > 10
    assert offenders(tour, "untypeset") == {}


def test_no_page_is_wider_than_a_phone(tour):
    assert offenders(tour, "overflow") == {}


def test_search_finds_temperature_by_keyboard(visitor):
    page = visitor.open("index.html")
    page.wait_for_url("**/book/*.html")
    page.keyboard.press("ControlOrMeta+K")
    page.keyboard.type("temperature")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search.html?q=temperature")
    expect(page.locator("#search-results a[href*='contrastive_loss.html']").first).to_be_visible()


def test_the_menu_opens_on_a_phone_by_keyboard(new_visitor):
    page = new_visitor(viewport={"width": 360, "height": 740}).open("book/welcome.html")
    page.locator(".primary-toggle:visible").press("Enter")
    expect(page.locator("nav.bd-links a[href='contrastive_loss.html']")).to_be_in_viewport()
