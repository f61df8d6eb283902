from xml.etree import ElementTree

import pandas as pd
import pytest
from made_up_results import (
    opened,
    settings,
    study_settings,
    trial_table,
    write_comparison,
    write_study,
    write_tsv,
)

from tdsv.evaluation.comparison import read_tsv
from tdsv.evaluation.measure import write_metrics
from tdsv.evaluation.plots import cost


def run(directory, study, trials=None, grid=None):
    """Run a study on systems whose names say nothing. Returns their EERs, in the grid's order."""
    grid = grid or study_settings(study)
    systems = {f"x{n}": (each, 0.3 + 2 * n / len(grid)) for n, each in enumerate(grid)}
    test_set = write_comparison(directory, trial_table() if trials is None else trials, systems)
    write_metrics(opened(directory, test_set), 0)
    write_study(study, opened(directory, test_set))
    assert ElementTree.parse(directory / "det.svg").getroot().tag.endswith("svg")
    assert "nan" not in (directory / "table.md").read_text()
    return read_tsv(directory / "metrics.tsv").groupby("condition")["eer"].agg(list)


def table(directory, name, index=0):
    return pd.read_csv(directory / f"{name}.tsv", sep="\t", index_col=index)


def test_enrollment_size_has_measured_and_published_sizes(tmp_path):
    eers = run(tmp_path, "enrollment-size")["speaker"]
    rows = table(tmp_path, "enrollment-size")
    assert rows.index.tolist() == ["2", "6", "24", "96", "all"]
    assert rows.loc["6", ["MLLR", "MLLR published"]].tolist() == [eers[1], 4.6]
    assert rows.loc["all", "Baum-Welch"] == eers[3]
    assert rows.loc["2", "MLLR minus Baum-Welch"] == pytest.approx(eers[2] - eers[5], abs=1e-3)
    assert "| 96 | [0.9] | [1.9] |" in (tmp_path / "table.md").read_text()


def test_baum_welch_grid_has_no_published_figure_for_a_new_size(tmp_path):
    eers = run(tmp_path, "baum-welch-grid")["speaker"]
    rows = table(tmp_path, "baum-welch-grid-1")
    assert rows.loc[4, ["2", "2 published"]].tolist() == [eers[2], 7.9]
    assert rows.loc[1, "7"] == eers[5] and "7 published" not in rows


def test_mllr_grid_splits_on_a_setting_that_is_not_an_axis(tmp_path):
    grid = [*study_settings("mllr-grid"), settings(gaussians=10, classes=4, utterances=3)]
    eers = run(tmp_path, "mllr-grid", grid=grid)["speaker"]
    assert table(tmp_path, "mllr-grid-1").loc[4, ["5", "5 published"]].tolist() == [eers[1], 9.1]
    assert table(tmp_path, "mllr-grid-2").loc[4, "10"] == eers[6]
    assert "utterances 3" in (tmp_path / "table.md").read_text()


def test_cohort_size_compares_within_each_unit(tmp_path):
    eers = run(tmp_path, "cohort-size")["speaker"]
    row = table(tmp_path, "cohort-size-1").loc["Phone, all per speaker"]
    assert row["Against 1 per speaker"] == pytest.approx(eers[4] - eers[3], abs=1e-3)
    assert row["Against no T-Norm"] == pytest.approx(eers[4] - eers[0], abs=1e-3)


def test_each_tnorm_block_has_its_own_baseline(tmp_path):
    eers = run(tmp_path, "tnorm")["speaker"]
    state = table(tmp_path, "tnorm-2").loc["State"]
    assert state["EER improvement"] == pytest.approx(100 * (1 - eers[7] / eers[4]), abs=1e-3)
    assert state[["EER published", "FR improvement published"]].tolist() == [3.85, 27.5]
    against = table(tmp_path, "tnorm-1-differences").loc["State", "Against utterance T-Norm"]
    assert against == pytest.approx(eers[3] - eers[1], abs=1e-3)
    assert (tmp_path / "table.md").read_text().count("The published system has") == 1


def test_pooled_tables_use_the_papers_conditions(tmp_path):
    eers = run(tmp_path, "pooled", trial_table(enrolled=4, sessions=2))
    independent, prompted = table(tmp_path, "table-1-1"), table(tmp_path, "table-1-2")
    assert independent.loc["All trials", ["Σ", "Σ published"]].tolist() == [eers.separate[3], 1.6]
    assert prompted.loc["10", "Method A"] == eers["separate-and-text@10"][13]
    common = table(tmp_path, "table-2", [0, 1]).loc["text-prompted", "common"]
    assert common["Method B"] == eers["common-and-text"][14]
    assert common["Method B published"] == 0.6
    both = table(tmp_path, "speaker-and-text", [0, 1])
    assert both.loc["MLLR", "state T-Norm"]["Text"] == eers["text"][29]
    ratio = table(tmp_path, "figure-3").loc["1", "text-independent, likelihood ratio"]
    logs = table(tmp_path, "figure-4").loc["3", "text-independent, sum of logs"]
    assert (ratio, logs) == (eers.separate[7], eers.separate[11])


def test_pooled_study_on_a_corpus_where_every_impostor_is_enrolled(tmp_path):
    trials = trial_table().query("label != 'wrong-text'").reset_index(drop=True)
    eers = run(tmp_path, "pooled", trials, [settings("tied")])
    rows = table(tmp_path, "table-2")[["Population", "without", "without published"]]
    assert rows.to_numpy().tolist() == [["common", eers["speaker"][0], 2.2]]


def test_a_study_without_labels_says_so(tmp_path):
    run(tmp_path, "tnorm", trial_table().assign(label=""))
    assert (tmp_path / "table.md").read_text().startswith("No results")


def test_cost_plot_keeps_dollar_signs_as_text(tmp_path):
    costs = {"normalization": [r"$\sum$", "A"] * 2, "registered": [15, 15, 1000, 1000]}
    write_tsv(tmp_path / "cost.tsv", costs | {"trial_ms": [2, 0.5, 130, 0.5]})
    (tmp_path / "cost.svg").write_text(cost(tmp_path / "cost.tsv"))
    texts = set(ElementTree.parse(tmp_path / "cost.svg").getroot().itertext())
    assert {r"$\sum$", "A", "1,000", "0.1"} <= texts
