"""The report in headless Chromium."""

import dataclasses
import io
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from rnln_jax.files.outputs import write_tsv
from rnln_jax.report import rows
from rnln_jax.report.page import Report

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")

NAMES = ["<script>alert(1)</script>", r"$\frac{a$ {{ 7*7 }}", "=\"a\" & 'b'", "長さ", "طول"]
IDS = [*NAMES, "</td><img src=x onerror=alert(1)>", "007", "SEPT2", "1E5", "a, b\tc", "x" * 300]


@pytest.fixture(scope="module")
def report(easy, fitted):
    X = easy.features.set_axis(NAMES, axis=1)
    ids = np.array([f"row{n}" for n in range(len(X))], object)
    ids[fitted.result_.order[: len(IDS)]] = IDS
    return Report(
        fitted,
        X,
        ids,
        notes=NAMES,
        settings={"group": NAMES[0], "drop": NAMES},
        name=NAMES[0],
        positive=NAMES[1],
        groups=pd.Series([f"G{n // 4:03}" for n in range(len(X))], name="gene"),
    )


@pytest.fixture(scope="module")
def ranked(report):
    return report.predictions.dropna(subset="rank").set_index("rank", drop=False).sort_index()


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


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(offline=True, permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def page(tab, saved):
    """The open page. Whatever a test does, it must ask for nothing else and raise no error."""
    events = []
    listeners = {
        "request": lambda request: request.url.startswith("file:") or events.append(request.url),
        "console": lambda message: events.append(message.text),
        "pageerror": lambda error: events.append(error),
        "dialog": lambda dialog: (events.append(dialog.message), dialog.dismiss()),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1280, "height": 800})
    visit(tab, saved)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not events


def visit(page, path):
    page.goto(path.as_uri())
    page.wait_for_selector("body.ready")


def visit_without_figures(page, report, folder):
    (folder / "other.html").write_text(report._page()(images={}), "utf-8")
    visit(page, folder / "other.html")


def column(page, section, name):
    return page.locator(f"#{section} td.{name}:visible").all_text_contents()


def find(page, text):
    page.fill("#find textarea", text)
    return page.text_content("#find output")


def download(page, button):
    with page.expect_download() as started:
        page.locator("#candidates").get_by_role("button", name=button).click()
    return io.BytesIO(started.value.path().read_bytes())


def test_the_answer_comes_first_and_every_figure_shows(page, fitted):
    answer = page.inner_text("body > header")
    assert f"About {fitted.hidden_share_ * 1680:,.0f} of the 1,680 unlabeled rows" in answer
    assert "95% interval {:.1%} to {:.1%}".format(*fitted.prior_interval_) in answer
    assert all(f"{assumption} For example" in answer for assumption in fitted.assumptions_)
    assert f"same kind as the 320 known rows ({NAMES[1]})" in answer
    assert "What to do next" in answer
    assert page.locator(".assumptions").evaluate("box => box.getBoundingClientRect().bottom") < 800
    parts = page.eval_on_selector_all("section, figure", "parts => parts.map(part => part.id)")
    assert parts[0] == "candidates"
    assert parts[-4:-2] == ["likelihood_theta11", "likelihood_hidden_share"]
    widths = page.eval_on_selector_all("img", "images => images.map(i => i.naturalWidth)")
    assert set(widths) == {1080}
    assert len(widths) >= 8


def test_hostile_names_stay_text(page, report):
    assert column(page, "candidates", "id")[: len(IDS)] == IDS
    assert NAMES[0] in column(page, "candidates", "why")[0]
    assert column(page, "columns", "column") == NAMES
    assert page.inner_text("#name") == NAMES[0]
    assert NAMES[0] in page.inner_text("#methods blockquote")
    assert page.locator("script").count() == 2
    labels = report.panels["importance"].figure.axes[0].get_yticklabels()
    assert set(NAMES[:3]) < {label.get_text() for label in labels}
    assert "長さ" in page.inner_text("#importance figcaption")


def test_any_row_can_be_found(page, report, ranked):
    deep, known = ranked.loc[1334], report.predictions.query("known == 1")["id"].iloc[-1]
    assert f"“{deep.id.upper()}” is ranked 1,334 of 1,680" in find(page, f" {deep.id.upper()} ")
    chance = float(column(page, "find", "posterior")[0].strip("<%")) / 100
    assert chance == pytest.approx(deep.posterior, abs=0.0006)
    assert find(page, known) == f"“{known}” is already known."
    assert find(page, "rwo12") == "“rwo12” is not in your table."
    assert "is not in your table. It is part of a name in 1 row" in find(page, "<SCRIPT>")
    assert find(page, "g007") == "“g007” has 4 rows."

    said = find(page, f'{deep.id}\r\n"{known}", rwo12;007 SEPT2\n{IDS[9]}\n{IDS[1]}\n')
    assert said == "Found 6 of your 7 names, in 6 rows. “rwo12” is not in your table."
    assert column(page, "find", "id") == [deep.id, known, "007", "SEPT2", IDS[9], IDS[1]]
    assert column(page, "find", "status") == ["already known"]


def test_a_page_that_cannot_hold_every_row_says_so(page, report, ranked, monkeypatch, tmp_path):
    monkeypatch.setattr(rows, "HELD_ROWS", 1000)
    visit_without_figures(page, report, tmp_path)
    assert "1,000 of the 2,000 rows: the best 680 candidates" in page.inner_text("#held")
    assert "ranked 680 of 1,680" in find(page, ranked["id"][680])
    assert "not in this page: look in predictions.tsv" in find(page, ranked["id"][681])
    page.fill("#false-share", "100")
    said = page.inner_text("#candidates output")
    assert f"{ranked['enrichment'][680]:.1f} times" in said
    assert "for a longer list, use predictions.tsv" in said


def test_rows_are_found_where_there_is_no_list(page, fitted, easy, tmp_path):
    answer = dataclasses.replace(fitted.answer_, verdict="no_signal", prior=np.nan, if_random=None)
    model = dataclasses.replace(fitted.model_, answer=answer)
    result = dataclasses.replace(fitted.result_, model=model, bins=None)
    visit_without_figures(page, Report(result, easy.features), tmp_path)
    find(page, f"{easy.known.argmax()} {easy.known.argmin()}")
    assert column(page, "find", "status") == ["already known", "in your table, but not ranked"]


def test_choosing_a_list(page, ranked):
    page.fill("#false-share", "5")
    last = ranked[ranked["q_value"] <= 0.05].iloc[-1]
    said = page.inner_text("#candidates output")
    assert said.startswith(
        f"{last['rank']} rows, with about {last['rank'] * last.q_value:.0f} false"
    )
    assert f"{last.enrichment:.1f} times as rich" in said
    assert page.input_value("#length") == str(last["rank"])
    page.fill("#false-share", "0")
    assert "The list is empty" in page.inner_text("#candidates output")

    page.fill("#length", "150")
    page.click("#candidates .more")
    shown = np.array(column(page, "candidates", "false_leads"), float)
    assert shown == pytest.approx(np.cumsum(1 - ranked["posterior"].head(150)), abs=0.051)
    assert column(page, "candidates", "group") == ranked["gene"].head(150).tolist()


def test_taking_a_list_away(page, ranked, tmp_path):
    page.fill("#length", "1500")
    wanted, numbers = ranked.head(1500), ["rank", "posterior", "q_value", "enrichment", "recall"]
    book = download(page, "Download for Excel")
    cells = openpyxl.load_workbook(book).active["A"][1:]
    assert [cell.value for cell in cells] == wanted["id"].tolist()
    assert {cell.data_type for cell in cells} == {"s"}
    sheet = pd.read_excel(book, engine="openpyxl")
    assert list(sheet) == ["id", "gene", *numbers, "why"]
    assert sheet[numbers].to_numpy() == pytest.approx(wanted[numbers].to_numpy(float), abs=1e-6)

    text = download(page, "Download as text")
    write_tsv(wanted, tmp_path / "wanted.tsv")
    ours, theirs = (pd.read_csv(file, sep="\t") for file in (text, tmp_path / "wanted.tsv"))
    assert ours["id"].tolist() == theirs["id"].tolist()

    page.click("#candidates [data-take=copy]")
    expect(page.locator("#candidates .take span")).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == text.getvalue().decode()
    pasted = page.evaluate(
        """async () => {
            const [item] = await navigator.clipboard.read();
            const html = await (await item.getType("text/html")).text();
            const pasted = new DOMParser().parseFromString(html, "text/html");
            const ids = [...pasted.querySelectorAll("tr + tr > :first-child")];
            return ids.map((id) => [id.textContent, id.getAttribute("sdnum")]);
        }"""
    )
    assert pasted == [[name, "1033;0;@"] for name in wanted["id"]]


def test_sorting_starts_with_the_best_rows_and_at_the_top(page):
    page.fill("#length", "300")
    box = page.locator("#candidates .scroll")
    for ranks in range(1, 101), range(300, 200, -1):
        box.evaluate("box => box.scrollTop = 900")
        page.click("#candidates th.posterior")
        assert column(page, "candidates", "rank") == list(map(str, ranks))
        assert box.evaluate("box => box.scrollTop") == 0
    page.press("#candidates th.id", "Enter")
    names = [int(name[3:]) for name in column(page, "candidates", "id") if name.startswith("row")]
    assert len(names) > 80
    assert names == sorted(names)


def test_back_restores_what_was_chosen(page):
    find(page, "007")
    page.fill("#length", "7")
    page.fill("#columns input", "長")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#find td.id")).to_have_text(["007"])
    expect(page.locator("#candidates td.id")).to_have_count(7)
    expect(page.locator("#columns td.column:visible")).to_have_text(["長さ"])


def test_print_is_short_has_its_headings_and_drops_nothing_unsaid(page, ranked):
    pypdf = pytest.importorskip("pypdf")
    page.fill("#length", "1680")
    page.fill("#columns input", "長")
    find(page, ranked["id"][1334])
    sheets = [sheet.extract_text() for sheet in pypdf.PdfReader(io.BytesIO(page.pdf())).pages]
    assert len(sheets) <= 8
    listing = [text for text in sheets if "(usual:" in text]
    assert len(listing) > 1
    assert all("Why this row" in text for text in listing)
    text = " ".join(" ".join(sheets).split())
    assert all(name in text for name in ranked["id"][[20, 50, 1334]])
    assert "Printed: 50 of these 1,680 rows" in text
    assert text.count("Scaled by rank") == len(NAMES)


def test_a_phone_shows_every_number(page):
    page.set_viewport_size({"width": 360, "height": 640})
    find(page, "G001")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    ends = page.eval_on_selector_all(
        ".rows td", "all => all.map(td => td.getBoundingClientRect().right)"
    )
    assert 0 < min(ends) <= max(ends) <= 360


def test_without_scripts_the_best_rows_still_show(browser, saved):
    page = browser.new_page(java_script_enabled=False)
    page.goto(saved.as_uri())
    assert "SEPT2" in page.inner_text("#candidates")
    assert not page.locator("input:visible, textarea:visible, button:visible").count()
