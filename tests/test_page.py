"""The report in headless Chromium."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from rnln_jax import RNLNClassifier
from rnln_jax.report.page import Report

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")

NAMES = ["<script>alert(1)</script>", r"$\frac{a$ {{ 7*7 }}", "=\"a\" & 'b'", "長さ", "طول"]
IDS = [*NAMES, "</td><img src=x onerror=alert(1)>", "007"]


@pytest.fixture(scope="module")
def report(easy, fitted):
    X = easy.features.set_axis(NAMES, axis=1)
    ids = np.array([f"gene{n}" for n in range(len(X))], object)
    ids[fitted.candidates_.nsmallest(len(IDS), "rank").index] = IDS
    model = RNLNClassifier(random_state=0).fit(X, easy.known)
    return Report(model, X, ids, notes=NAMES, settings={"group": NAMES[0], "drop": NAMES})


@pytest.fixture(scope="module")
def saved(report, tmp_path_factory):
    """The page, far from its folder."""
    folder = tmp_path_factory.mktemp("page")
    report.save(folder / "run")
    return (folder / "run/report.html").rename(folder / "alone.html")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, saved):
    """The open page. Whatever a test does, it must ask for nothing else and raise no error."""
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.goto(saved.as_uri())
    yield page
    page.close()
    assert events == [saved.as_uri()]


def column(page, section, number):
    cells = f"#{section} tbody tr:not([hidden]) td:nth-child({number})"
    return page.locator(cells).all_text_contents()


def test_the_answer_comes_first_and_every_figure_shows(page, fitted):
    answer = page.inner_text("body > header")
    assert f"About {fitted.hidden_share_ * 1680:,.0f} of the 1,680 unlabeled rows" in answer
    assert "95% interval {:.1%} to {:.1%}".format(*fitted.prior_interval_) in answer
    assert all(assumption in answer for assumption in fitted.assumptions_)
    widths = page.eval_on_selector_all("img", "images => images.map(i => i.naturalWidth)")
    assert widths == [1080] * 8


def test_hostile_names_stay_text(page, report):
    assert column(page, "candidates", 2)[: len(IDS)] == IDS
    assert column(page, "columns", 1) == NAMES
    assert NAMES[0] in page.inner_text("#methods blockquote")
    assert page.locator("script").count() == 1
    labels = report.panels["importance"].figure.axes[0].get_yticklabels()
    assert set(NAMES[:3]) < {label.get_text() for label in labels}
    assert "長さ" in page.inner_text("#importance figcaption")


def test_false_leads_add_up_down_the_list(page, fitted):
    posteriors = fitted.candidates_.nsmallest(1000, "rank")["posterior"]
    shown = np.array(column(page, "candidates", 5), float)
    assert shown == pytest.approx(np.cumsum(1 - posteriors), abs=0.051)


def test_sorting(page):
    rank = page.get_by_role("button", name="Rank")
    rank.click()
    rank.click()
    assert column(page, "candidates", 1) == [str(n) for n in range(1000, 0, -1)]
    page.locator("#candidates th button").nth(1).press("Enter")
    genes = [int(name[4:]) for name in column(page, "candidates", 2) if name.startswith("gene")]
    assert len(genes) == 1000 - len(IDS)
    assert genes == sorted(genes)


def test_searching(page):
    page.fill("#candidates input", "<SCRIPT>")
    assert column(page, "candidates", 2) == [NAMES[0]]
    assert page.inner_text("#candidates output") == "1 of 1000 match"
    page.fill("#candidates input", "")
    assert len(column(page, "candidates", 2)) == 1000
    page.fill("#columns input", "長")
    assert column(page, "columns", 1) == ["長さ"]


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
