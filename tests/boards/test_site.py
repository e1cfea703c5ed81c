"""The site, in a real browser, from `file://`."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from harness.boards.publish import publish
from harness.records import Origin
from tests.boards.rows import reference, row

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
SCRIPT = "<script>"
WORSE = "</script><img src=x onerror=alert(1)>" + "long" * 30

pytestmark = pytest.mark.skipif(not BROWSER, reason="no Chromium")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    lifts = {"random": 0, "ahead": 12, "behind": -3, SCRIPT: 2, WORSE: 1}
    runs = [run for name, lift in lifts.items() for run in row(name, lift)] + reference(95)
    sourced = Origin(family="acquisition", name="ahead", distribution=WORSE, source="javascript:1")
    runs = [r.model_copy(update={"plugins": [sourced]}) if r.method == "ahead" else r for r in runs]
    publish(runs + row("random", seeds=[9]), out := tmp_path_factory.mktemp("site"))
    return out


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=OFFLINE)


@pytest.fixture
def visit(browser, site):
    """Goes from the overview to the task's page. Nothing may go wrong, or be fetched."""
    troubles = []

    def open_task(width=1280, **details):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **details)
        for event in ("console", "pageerror", "dialog", "requestfailed"):
            page.on(event, lambda happening: troubles.append(happening))
        page.on("request", lambda sent: sent.is_navigation_request() or troubles.append(sent))
        page.goto((site / "index.html").as_uri())
        assert SCRIPT in names(page) and fits(page)
        page.click("nav a")
        page.wait_for_selector("figure svg")
        return page

    yield open_task
    for context in browser.contexts:
        context.close()
    assert troubles == []


def names(page):
    return page.locator("table").first.locator("tbody th").all_text_contents()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def drawn(page, curve):
    groups = page.locator(f"[data-curve={curve}]").first.locator("g")
    return {*groups.evaluate_all("groups => groups.map(group => group.dataset.series)")}


def test_a_table_sorts_by_number_and_empty_cells_stay_last(visit):
    page = visit()
    assert names(page) == ["ahead", SCRIPT, WORSE, "random", "behind"]
    heading = page.get_by_role("button", name="vs random").first
    heading.click()
    assert names(page) == ["behind", WORSE, SCRIPT, "ahead", "random"]
    heading.press("Enter")
    assert names(page) == ["ahead", SCRIPT, WORSE, "behind", "random"]
    page.get_by_role("button", name="Acquisition").first.click()
    assert names(page)[2:] == ["ahead", "behind", "random"]


def test_a_series_switches_with_its_band(visit):
    page = visit()
    assert "behind" not in drawn(page, "score")
    page.get_by_label("behind", exact=True).check()
    everything = drawn(page, "score")
    assert len(everything) == 5 and drawn(page, "gain") == everything - {"random"}
    band = page.locator("[data-series=ahead] polygon").first
    assert (
        band.bounding_box()["height"]
        > page.locator("[data-series=ahead] polyline").first.bounding_box()["height"]
    )
    page.get_by_label(SCRIPT, exact=True).uncheck()
    assert drawn(page, "score") == everything - {SCRIPT} and SCRIPT not in drawn(page, "gain")
    for box in page.get_by_role("checkbox").all():
        box.uncheck()
    page.get_by_label(SCRIPT, exact=True).check()
    assert drawn(page, "score") == {SCRIPT}


def test_plugins_words_stay_text(visit):
    page = visit()
    text = page.inner_text("main")
    assert f"{WORSE} does this" in text and "--acq '<script>'" in text
    assert page.locator("main img, a[href^=javascript]").count() == 0


def test_it_fits_a_phone_and_follows_dark_mode(visit):
    def colours(page):
        style = "getComputedStyle(document.body)"
        found = page.evaluate(f"[{style}.backgroundColor, {style}.color]")
        return [int(colour[4:].split(",")[0]) for colour in found]

    phone = visit(360, color_scheme="dark")
    assert fits(phone) and phone.locator("figure svg").first.bounding_box()["width"] > 300
    (dark_page, light_ink), (light_page, dark_ink) = colours(phone), colours(visit())
    assert max(dark_page, dark_ink) < 50 and min(light_page, light_ink) > 200
