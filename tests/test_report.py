import copy
import dataclasses

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.decomposition import PCA

from rnln_jax import RNLNClassifier
from rnln_jax.errors import InputError
from rnln_jax.report import numbers
from rnln_jax.report.components import principal_components
from rnln_jax.report.page import REPORT_FILES, Report, _says_simulated
from rnln_jax.report.panels import PANELS
from rnln_jax.report.rows import row_names


def drawn(report):
    return {name for name, panel in report.panels.items() if panel.figure}


def legend(panel):
    return " ".join(text.get_text() for text in panel.figure.axes[0].get_legend().get_texts())


def page(report, folder):
    report.save(folder)
    return " ".join((folder / "report.html").read_text("utf-8").split())


def answering(model, **changes):
    """The same fit with another answer."""
    answer = dataclasses.replace(model.answer_, **changes)
    return dataclasses.replace(
        model.result_, model=dataclasses.replace(model.model_, answer=answer)
    )


@pytest.fixture(scope="module")
def report(fitted, easy):
    return Report(fitted, easy.features)


def test_each_figure_is_saved_with_its_numbers(report, fitted, tmp_path):
    html = page(report, tmp_path)
    files = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")}
    assert files == {name for name in REPORT_FILES if "motifs" not in name}
    assert (tmp_path / "figures/roc.pdf").read_bytes().startswith(b"%PDF")
    curve = pd.read_csv(tmp_path / "figures/likelihood_theta11.tsv", sep="\t")
    assert_frame_equal(curve, fitted.profile_, rtol=1e-8)
    assert "simulated" not in html.split("<body")[1].lower()
    assert f"About {fitted.hidden_share_ * 1680:,.0f} of the 1,680 unlabeled rows" in report.methods
    assert f"{fitted.theta11_:.1%} of the positives are known" in report.methods


def test_the_figures_show_the_truth_of_a_simulation(report, easy):
    rates = report.panels["label_rate"].numbers
    assert (rates["rows"].sum(), rates["known"].sum()) == (2000, 320)
    plateau = rates[rates["top_share"] < 0.3]
    assert plateau["known"].sum() / plateau["rows"].sum() == pytest.approx(0.4, abs=0.04)
    assert ((plateau["low"] < 0.4) & (plateau["high"] > 0.4)).mean() > 0.8
    assert rates["label_rate"].iloc[-1] < 0.01
    assert (report.panels["pca_before"].numbers["known"] == easy.known).all()
    assert (report.panels["pca_after"].numbers["called_positive"] == easy.truth).mean() > 0.97


def test_tied_scores_do_not_show_the_order_of_the_table(fitted, easy):
    tied = dataclasses.replace(fitted.result_, probability=np.where(easy.truth, 0.9, 0.1))
    rates = numbers.Numbers(tied, easy.features).label_rates
    assert rates["label_rate"].tolist() == [0.4, 0]


@pytest.mark.parametrize("columns", [5, 150, 250])
def test_components_are_those_of_pca(columns):
    x = np.random.default_rng(0).normal(size=(300, columns)) * np.r_[9, 5, np.ones(columns - 2)]
    components, pca = principal_components(x), PCA(2, svd_solver="full").fit(x)
    assert_allclose(abs(components.points), abs(pca.transform(x)), atol=1e-4)
    assert_allclose(components.shares, pca.explained_variance_ratio_, rtol=1e-6)


def test_a_long_table_is_sampled(fitted, easy, monkeypatch):
    monkeypatch.setattr(numbers, "_SHOWN_ROWS", 1000)
    panel = Report(fitted, easy.features).panels["pca_before"]
    assert 1000 < len(panel.numbers) < 1320
    assert panel.numbers["known"].sum() == 320
    assert (panel.numbers["known"] == easy.known[panel.numbers["row"] - 1]).all()
    assert "random sample" in panel.caption


def test_an_upper_bound_is_never_called_an_estimate(fitted, easy, tmp_path):
    bounded = answering(fitted, verdict="upper_bound", prior_interval=(0.16, 0.45), if_random=None)
    report = Report(bounded, easy.features)
    html = page(report, tmp_path)
    assert "<h1>At most 580 of the 1,680" in html
    assert "Only a ceiling <code>upper_bound</code>" in html
    assert "<code>to_check.tsv</code>" in html
    assert report.methods.lower().count("at most") == 1
    assert "Best guess" in legend(report.panels["likelihood_hidden_share"])
    assert all("best case" in report.panels[name].caption for name in ("roc", "pca_after"))


def test_no_signal_shows_no_estimate_and_leaves_no_earlier_figure(report, easy, tmp_path):
    report.save(tmp_path)
    shuffled = np.random.default_rng(0).permutation(easy.known)
    empty = Report(RNLNClassifier(random_state=0).fit(easy.features, shuffled), easy.features)
    html = page(empty, tmp_path)
    assert drawn(report) - drawn(empty) == {"roc", "pca_after", "max_bias"}
    assert {path.stem for path in (tmp_path / "figures").iterdir()} == drawn(empty)
    assert "no ranked list" in html
    assert "to_check.tsv" not in html
    assert "nan%" not in html.split("<img")[0] + html.split('id="candidates"')[1]
    assert empty.panels["likelihood_theta11"].figure.axes[0].get_legend() is None


def test_a_given_theta11_is_called_given(easy, tmp_path):
    X = easy.features.to_numpy()
    report = Report(RNLNClassifier(theta11=0.42, random_state=0).fit(X, easy.known), X)
    assert "If 42.0% of the positives are known, as given" in page(report, tmp_path)
    assert legend(report.panels["likelihood_theta11"]) == "Given: 0.42"
    assert "fixed at 0.42" in report.methods


def test_there_is_no_roc_curve_without_negative_rows(fitted, easy):
    model = fitted.result_.model
    model = dataclasses.replace(model, answer=dataclasses.replace(model.answer, prior=1.0))
    fit = numbers.Numbers(dataclasses.replace(fitted.result_, model=model), easy.features)
    assert "no negative rows" in PANELS["roc"](fit).caption


def test_one_column_and_what_was_done_to_each(easy):
    X = easy.features[["feature_1"]].assign(same=1)
    X.loc[:99, "feature_1"] = np.inf
    model = RNLNClassifier(network="logistic", rounds=50, random_state=0).fit(X, easy.known)
    report = Report(model, X, set_aside={"gene": ("group", "")})
    assert report.columns["use"].tolist() == ["group", "numbers", "left out"]
    assert "no PC2" in report.panels["pca_before"].figure.axes[0].get_ylabel()
    assert "1 feature with" in report.methods


@pytest.mark.parametrize(
    ("note", "simulated"),
    [
        ("The paper's table is simulated.", True),
        ("Simulated introns, seed 3.", True),
        ("Left out as identifiers: 'simulated'.", False),
        ("These are real data, not simulated", False),
        ("None of the rows were simulated. The counts aren't simulated.", False),
        ("Thresholds were chosen on simulated reads.", False),
    ],
)
def test_a_note_can_say_that_the_data_are_simulated(note, simulated):
    assert _says_simulated(note) == simulated


def test_simulated_data_are_marked(report, fitted, easy):
    noted = Report(fitted, easy.features, notes=["Simulated introns, seed 3."])
    for one, simulated in (noted, True), (report, False):
        assert ("simulated" in one.methods) == simulated
        assert {bool(panel.figure.texts) for panel in one.panels.values()} == {simulated}


def test_simulated_can_be_said_outright(fitted, easy):
    assert "simulated table" in Report(fitted, easy.features, simulated=True).methods
    denied = Report(fitted, easy.features, notes=["The decoys are simulated."], simulated=False)
    assert "simulated" not in denied.methods


def test_parameters_set_after_a_fit_change_nothing_that_is_said_of_it(
    report, fitted, easy, tmp_path
):
    changed = copy.copy(fitted).set_params(method="paper", theta11=0.9, sequence="feature_1")
    later = Report(changed, easy.features)
    assert (later.summary, later.methods) == (report.summary, report.methods)
    changed.save(tmp_path / "model")
    assert RNLNClassifier.load(tmp_path / "model").get_params() == fitted.get_params()


def test_the_page_stays_small_for_any_table(report, tmp_path):
    large, text = copy.copy(report), "<" * 5000
    large._names = pd.DataFrame({"id": [text] * 2000})
    large.columns = pd.DataFrame(
        {"column": [text] * 3000, "use": "numbers", "treatment": "." * 120}
    )
    large.summary = report.summary | {"notes": [text] * 3000, "settings": {"theta11": None}}
    assert "The first 1,000 of 3,000" in page(large, tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 3e6


def test_a_report_needs_the_rows_of_the_fit(fitted, easy, tmp_path):
    fitted.save(tmp_path / "model")
    with pytest.raises(InputError, match="model file"):
        Report(RNLNClassifier.load(tmp_path / "model"), easy.features)
    with pytest.raises(InputError, match="table of the fit"):
        Report(fitted, easy.features[:10])
    with pytest.raises(InputError, match="3 ids"):
        Report(fitted, easy.features, ids=[1, 2, 3])
    with pytest.raises(InputError, match="2 groups"):
        Report(fitted, easy.features, groups=[1, 2])


@pytest.mark.parametrize(("name", "heading"), [("gene", ["gene"]), ("rank", ["group"]), ("id", [])])
def test_predictions_have_the_group_beside_the_id(report, fitted, easy, name, heading):
    groups = pd.Series(np.arange(2000) // 4, index=np.arange(2000)[::-1], name=name)
    regrouped = copy.copy(report)
    regrouped._names = row_names(fitted.result_, easy.features.index, groups)
    table = regrouped.predictions
    assert list(table) == ["id", *heading, *fitted.candidates_]
    assert_frame_equal(table[list(fitted.candidates_)], fitted.candidates_)
    assert all(table[column].tolist() == groups.tolist() for column in heading)


def test_the_importance_figure_tells_columns_and_directions_apart(fitted, easy):
    long = "expression_in_the_adult_{}_of_healthy_donors_in_tpm"
    X = easy.features.set_axis([*map(long.format, ["liver", "lung", "lens"]), "a", "a"], axis=1)
    axes = Report(fitted, X).panels["importance"].figure.axes[0]
    labels = [label.get_text() for label in axes.get_yticklabels()]
    assert len(set(labels)) == 5
    assert all(any(organ in label for label in labels) for organ in ("liver", "lung", "lens"))
    fills = [
        (bars[0].get_hatch(), bars[0].get_facecolor()[:3] == (1, 1, 1)) for bars in axes.containers
    ]
    assert len(set(fills)) == len(fills) > 1


def test_a_notebook_shows_the_answer_and_the_best_rows(fitted, easy, tmp_path):
    headline, best = f"About {fitted.hidden_share_ * 1680:,.0f} of", fitted.result_.order[0]
    shown = fitted._repr_mimebundle_()["text/html"]
    assert headline in shown
    assert f"<tr><td>1</td><td>{best}</td>" in shown
    named = Report(fitted, easy.features, [f"<b>{n}" for n in range(2000)])._repr_html_()
    assert headline in named
    assert f"<tr><td>1</td><td>&lt;b&gt;{best}</td>" in named
    fitted.save(tmp_path / "model")
    loaded = RNLNClassifier.load(tmp_path / "model")._repr_html_()
    assert headline in loaded
    assert "<table>" not in loaded
    assert "RNLNClassifier" in RNLNClassifier()._repr_mimebundle_()["text/html"]
