"""Builds comparison directories with made-up scores, as the recipe would leave them."""

import csv
import json

import numpy as np
import pandas as pd

from tdsv.data.tsv import read_tsv
from tdsv.evaluation import studies
from tdsv.evaluation import summary as summaries
from tdsv.evaluation.comparison import Comparison, read_json, read_systems
from tdsv.evaluation.report import RunRecords, write_page


def settings(base="hmm", gaussians=40, normalization=None, alignment="shared", **adaptation):
    return {
        "features": {"kind": "mfcc"},
        "base": {"kind": base, "gaussians": gaussians},
        "adaptation": {"kind": "mllr", "classes": 2, "passes": 1, "utterances": 6} | adaptation,
        "aligner": {"features": {"kind": "mfcc"}, "base": {"kind": "hmm", "gaussians": gaussians}},
        "alignment": alignment,
        "normalization": normalization or {"kind": "none"},
    }


CALIBRATED = {"fusion": [], "false_accept_percent": 1.0}


def trial_table(speakers=8, enrolled=None, utterances=6, sessions=0, name="s{}".format):
    rows = []
    for claimed in range(enrolled or speakers):
        for speaker in range(speakers):
            for take in range(utterances):
                trial = {
                    "model": name(claimed),
                    "utterance": f"{name(speaker)}-{take}",
                    "label": "target" if claimed == speaker else "nontarget",
                    "case": "0",
                    "prompt": "ONE TWO",
                    "model_speaker": name(claimed),
                    "speaker": name(speaker),
                    "same_gender": str(claimed % 2 == speaker % 2).lower(),
                    "session": str(9 + take % sessions) if sessions else "",
                    "words_changed": 0,
                }
                rows.append(trial)
                if claimed == speaker:
                    changed = {"prompt": "SIX TWO", "words_changed": 1 + take % 2}
                    rows.append(trial | changed | {"label": "wrong-text"})
    return pd.DataFrame(rows)


def write_tsv(path, table, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(table).to_csv(path, sep="\t", index=False, **options)


def write_comparison(directory, trials, systems, failed=()):
    """`systems` maps a name to its settings and the distance of targets from the rest."""
    write_tsv(directory / "test" / "trials.tsv", trials, quoting=csv.QUOTE_NONE)
    rng = np.random.default_rng(0)
    codes, speakers = pd.factorize(trials["speaker"])
    target = (trials["label"] == "target").to_numpy()
    shared = rng.normal(size=len(trials)) + target * rng.normal(0, 0.4, len(speakers))[codes]
    for name, (setting, distance) in systems.items():
        table = trials[["model", "utterance", "label", "prompt"]].assign(
            score=shared + distance * target + rng.normal(0, 0.2, len(trials)), status="ok"
        )
        calibrated = "fusion" in setting
        if calibrated:
            table["score"] = distance * (table["score"] - distance / 2)
        table.loc[list(failed), ["score", "status"]] = (-10 if calibrated else -1000), "unaligned"
        write_tsv(directory / "scores" / f"{name}.tsv", table)
        threshold = {"threshold": 1.5 if calibrated else None}
        (directory / "scores" / f"{name}.json").write_text(json.dumps(threshold))
    listed = {name: setting for name, (setting, _) in systems.items()}
    (directory / "systems.json").write_text(json.dumps(listed))
    return directory / "test"


def opened(directory, test_set):
    names = read_json(directory / "systems.json")
    files = ([directory / f"scores/{name}.{end}" for name in names] for end in ("tsv", "json"))
    return Comparison(
        read_tsv(test_set / "trials.tsv"),
        read_systems(directory / "systems.json", *files),
        directory / "metrics.tsv",
        directory / "differences.tsv",
        *directory.glob("cost.tsv"),
    )


def summary(directory):
    return summaries.summary(directory / "metrics.tsv", directory / "differences.tsv")


def write_study(study, comparison):
    directory = comparison.metrics_file.parent
    outputs = directory / "table.md", directory / "section.json", directory
    studies.write_study(study, comparison, *outputs)


def write_report(comparison, data):
    directory = comparison.metrics_file.parent
    records = RunRecords(
        read_json(directory / "provenance.json"),
        read_json(data / "summary.json"),
        read_tsv(directory / "left_out.tsv"),
        {path.stem: read_tsv(path) for path in directory.glob("phones/*.tsv")},
        list(map(read_json, directory.glob("studies/*/section.json"))),
    )
    outputs = (directory / name for name in ("report.html", "det.svg", "report"))
    write_page(comparison, records, *outputs)


def write_run_records(directory, synthetic=False, notes=(), left_out=(), name="trial-run"):
    provenance = {
        "config": {
            "name": name,
            "sample_rate": 8000,
            "corpus": {"kind": "an4"},
            "protocol": "main",
        },
        "versions": {"tdsv": "0.1.0", "numpy": "2.0"},
        "seed": 7,
        "inputs_digest": "0123abcd" * 8,
        "code_digest": "4567cdef" * 2,
    }
    (directory / "provenance.json").write_text(json.dumps(provenance))
    write_tsv(
        directory / "left_out.tsv",
        pd.DataFrame(left_out, columns=["set", "utterance", "reason"]),
        quoting=csv.QUOTE_NONE,
    )
    sets = {"train": {"utterances": 1200, "speakers": 40, "hours": 1.25}}
    sets |= dict.fromkeys(("main-test", "registered-test"), sets["train"])
    summary = {"synthetic": synthetic, "sets": sets, "notes": list(notes)}
    (directory / "test" / "summary.json").write_text(json.dumps(summary))


def tnorm(unit, models_per_speaker=None):
    return {"kind": "tnorm", "unit": unit, "models_per_speaker": models_per_speaker}


def posterior(highest=None, include_claimed=True, combine="log-of-sum"):
    keys = {"highest": highest, "include_claimed": include_claimed, "combine": combine}
    return {"kind": "posterior", **keys}


def study_settings(study):
    """A grid like the one that the recipe ships for each study."""
    units = "utterance", "phone", "state"
    pooled = [None, {"kind": "pooled-a"}, {"kind": "pooled-b"}]
    sums = [
        posterior(highest, *variant)
        for highest in (None, 1, 3)
        for variant in ((True, "log-of-sum"), (False, "log-of-sum"), (True, "sum-of-logs"))
    ]
    return {
        "enrollment-size": [
            settings(kind=kind, gaussians=gaussians, utterances=count)
            for kind, gaussians in (("mllr", 40), ("baum-welch", 1))
            for count in (None, 6, 2)
        ],
        "baum-welch-grid": [
            settings(kind="baum-welch", gaussians=gaussians, passes=passes)
            for gaussians in (1, 2, 7)
            for passes in (4, 1)
        ],
        "mllr-grid": [
            settings(gaussians=gaussians, classes=classes)
            for gaussians in (5, 10, 80)
            for classes in (1, 4)
        ],
        "cohort-size": [settings()]
        + [settings(normalization=tnorm(unit, size)) for unit in units for size in (1, None)],
        "tnorm": [
            settings(alignment=alignment, normalization=normalization)
            for alignment in ("own", "shared")
            for normalization in (None, *map(tnorm, units))
        ],
        "pooled": [
            settings(base, normalization=normalization)
            for base, more in (("gmm", sums), ("tied", sums), ("hmm", map(tnorm, units)))
            for normalization in (*pooled, *more)
        ],
    }[study]
