import csv
import html
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
from made_up_results import (
    CALIBRATED,
    opened,
    settings,
    study_settings,
    summary,
    trial_table,
    write_comparison,
    write_report,
    write_run_records,
    write_study,
    write_tsv,
)

from tdsv.evaluation.measure import write_metrics

MARKUP = '<b id="x">$\\frac{$&amp;</b>'


def read_tsv(path):
    return pd.read_csv(path, sep="\t")


def page(directory, trials, systems, failed=(), **records):
    test_set = write_comparison(directory, trials, systems, failed)
    write_run_records(directory, **records)
    write_metrics(opened(directory, test_set), 0)
    write_report(opened(directory, test_set), test_set)
    text = (directory / "report.html").read_text()
    assert not re.search(r"\b(nan|None|inf)\b", re.sub(r'src="[^"]*"', "", text))
    return text


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """A report with every section, and markup wherever the user chooses the text."""
    directory = tmp_path_factory.mktemp("report")
    trials = trial_table(sessions=2, name=lambda n: f"{MARKUP}{n}").assign(prompt=MARKUP)
    trials["session"] += MARKUP
    study = directory / "studies" / "tnorm"
    grid = {f"x{n}": (each, 2) for n, each in enumerate(study_settings("tnorm")[:4])}
    test_set = write_comparison(study, trials, grid)
    write_metrics(opened(study, test_set), 0)
    write_study("tnorm", opened(study, test_set))
    (directory / "studies" / "pooled").mkdir()
    phones = {"phone": [MARKUP, MARKUP, "AA"], "label": ["target", "nontarget", "target"]}
    moments = {"count": 50, "mean": [4, 1, 0], "variance": [7, 1, 1]}
    write_tsv(directory / "phones" / "mllr.tsv", phones | moments, quoting=csv.QUOTE_NONE)
    systems = {"mllr": (settings(), 1), "default": (CALIBRATED, 3)}
    records = {"name": MARKUP, "notes": [MARKUP], "left_out": [("train", MARKUP, MARKUP)]}
    page(directory, trials, systems, failed=[0, 20], synthetic=True, **records)
    return directory


def test_the_page_opens_with_the_result_and_says_that_speech_is_synthetic(full):
    header = (full / "report.html").read_text().partition("</header>")[0]
    eer = read_tsv(full / "metrics.tsv")["eer"][1]
    assert f"default has the lowest equal error rate, {eer:.2f}%" in header
    assert "significantly better than every other" in header
    assert "is synthetic" in header


def test_the_page_says_what_was_measured_and_with_which_code_and_settings(full):
    text = html.unescape((full / "report.html").read_text())
    assert "corpus an4, protocol main, at 8,000 Hz" in text.partition("</header>")[0]
    assert "4567cdef" in text and '"fusion"' in text.partition("Resolved systems")[2]
    assert list(read_tsv(full / "report" / "data.tsv")["Set"]) == ["train", "main-test"]
    assert "at its own threshold" in text and "Differences from mllr" in text


def test_only_finished_studies_are_shown(full):
    text = (full / "report.html").read_text()
    assert len(re.findall("<h2>Study", text)) == 1 and "[4.82]" in text


def test_the_page_is_self_contained_and_markup_stays_text(full):
    text = (full / "report.html").read_text()
    assert "<b " not in text and "<script" not in text
    assert html.unescape(text).count(MARKUP) > 20
    assert set(re.findall(r'(?:src|href)="(#|data:|.)', text)) == {"#", "data:"}


def test_tables_are_also_written_as_tsv(full):
    assert read_tsv(full / "report" / "phones.tsv").to_numpy().tolist() == [[MARKUP, 1.5]]
    unscored = read_tsv(full / "report" / "unscored.tsv").to_dict("records")[0]
    assert unscored == {"System": "mllr", "Status": "unaligned", "target": 1, "nontarget": 1}
    scores = read_tsv(full / "scores" / "default.tsv").query("label == 'nontarget'")["score"]
    worst = read_tsv(full / "report" / "worst-nontarget-trials.tsv")["Score"][0]
    assert worst == pytest.approx(scores.max(), abs=1e-4)


def test_unscored_trials_are_counted_for_each_simulated_channel(tmp_path):
    trials, systems = trial_table(), {"mllr": (settings(), 2), "default": (CALIBRATED, 2)}
    lost = trials.index[trials["model"] == "s0"]

    def scored(directory, failed=()):
        return opened(directory, write_comparison(directory, trials, systems, failed))

    channels = {"room-enroll": scored(tmp_path / "a", lost), "noise-test": scored(tmp_path / "b")}
    write_metrics(recorded := scored(tmp_path), 0, channels.items())
    write_run_records(tmp_path)
    write_report(recorded, tmp_path / "test")
    counts = read_tsv(tmp_path / "report/channel-unscored.tsv").to_dict("records")
    assert counts == [{"Condition": "room-enroll", "mllr": 8 * 6, "default": 8 * 6}]
    assert re.search(r"^room-enroll +default .* 48$", summary(tmp_path), re.MULTILINE)


def test_one_faultless_system_on_real_speech(tmp_path):
    text = page(tmp_path, trial_table(speakers=2), {"only": (settings(), 50)})
    assert "only has an equal error rate of 0.00%" in text and "Every trial was scored" in text
    assert "is synthetic" not in text
    assert not (tmp_path / "report" / "unscored.tsv").exists()


def test_trials_without_labels(tmp_path):
    text = page(tmp_path, trial_table().assign(label=""), {"default": (CALIBRATED, 2)}, [0])
    assert "No error rates" in text and "unlabelled" in text and "Score distributions" in text
    assert "No DET curve" in (tmp_path / "det.svg").read_text()


def test_every_trial_failed(tmp_path):
    trials = trial_table()
    assert "50.00%" in page(tmp_path, trials, {"mllr": (settings(), 2)}, trials.index)


def test_fifteen_systems_are_spread_over_panels_with_the_baseline_in_each(tmp_path):
    page(tmp_path, trial_table(speakers=4), {f"_x{n}": (settings(), 2) for n in range(15)})
    labels = re.findall(r">(_x\d+) \(", (tmp_path / "det.svg").read_text())
    assert len(set(labels)) == 15 and labels.count("_x0") == 3


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_a_browser_shows_every_figure_without_sideways_scrolling(full, tmp_path):
    # The page allows no script, so another page frames it and looks inside.
    shutil.copy(full / "report.html", tmp_path)
    (tmp_path / "frame.html").write_text("""
        <iframe src="report.html" width="1100" onload="
          const page = this.contentDocument, root = page.documentElement;
          const drawn = [...page.images].filter(image => image.naturalWidth > 100).length;
          document.title = [drawn, page.images.length, page.querySelectorAll('b').length,
                            root.scrollWidth - root.clientWidth].join(' ')"></iframe>""")
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom
        --disable-background-networking --disable-component-update
        --allow-file-access-from-files""".split()  # noqa: SIM905
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    command = ["chromium", *flags, f"--user-data-dir={tmp_path / 'profile'}"]
    shown = subprocess.run(
        [*command, (tmp_path / "frame.html").as_uri()], capture_output=True, text=True, timeout=60
    )
    assert "<title>4 4 0 0</title>" in shown.stdout
