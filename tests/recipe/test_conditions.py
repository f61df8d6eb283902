import re

import numpy as np
import pandas as pd
import yaml

from running import add_utterance, append, example


def test_conditions_train_nothing_and_leave_the_recorded_results_alone(copy):
    copy.config |= yaml.safe_load(example("metrics.md", "conditions:"))
    copy.config |= {"condition_utterances": 2, "systems": ["mllr", "default"]}
    copy.run("score", conditions=[])
    before, recorded = copy.metrics(), copy.scores("default")
    jobs = copy.run()
    assert not {"train_base", "calibrate"} & set(jobs)
    assert (jobs["adapt"], jobs["enroll_fusion"], jobs["score_shard"]) == (2, 2, 3 * 2)

    rates = copy.metrics()
    unchanged = rates.index.intersection(before.index)
    assert ("default", "speaker") in unchanged
    assert rates.eer[unchanged].equals(before.eer[unchanged])
    for name in copy.config["conditions"]:
        assert rates.loc["default"].loc[[name, f"{name}:text"], ["fa", "fr"]].notna().all(axis=None)
        assert re.search(rf"^{name} +default", copy.printed, re.MULTILINE)
        assert name in (copy.exp / "report.html").read_text()
        table = pd.read_csv(copy.exp / f"conditions/{name}/scores/default.tsv", sep="\t", dtype=str)
        both = table.merge(recorded, on=["model", "utterance", "prompt"])
        assert len(both) == len(table) and (both.score_x.astype(float) != both.score_y).any()


def test_a_model_that_cannot_be_enrolled_through_a_channel_has_its_trials_rejected(copy):
    trials = copy.scores("default")
    tested = trials["utterance"].iat[0]
    noise = np.random.default_rng(0).normal(0, 0.1, 9000)
    add_utterance(copy, "short", "nobody", noise[:1200], "twenty six eighty one fifty seven")
    add_utterance(copy, "only-his", "nobody", noise, "six")
    append(copy.path / "own/enroll", "nobody short")
    append(copy.path / "own/trials", f"nobody {tested} nontarget", "nobody only-his target")
    floors = {"mllr-snorm-state": -1000, "mllr-pooled-a": -1000, "sum": -1000, "default": -10}
    copy.config["define"] = copy.config["define"] | {
        "sum": {"fusion": ["mllr-snorm-state", "default"], "weights": [1, 1]}
    }
    tables = {name: f"exp/mine/conditions/room-enroll/scores/{name}.tsv" for name in floors}
    copy.run(*tables.values(), systems=list(floors), conditions=["room-enroll"])

    for name, path in tables.items():
        table = pd.read_csv(copy.path / path, sep="\t")
        lost, others = table.query("model == 'nobody'"), table.query("model != 'nobody'")
        assert lost[["status", "score"]].to_numpy().tolist() == [["not-enrolled", floors[name]]] * 2
        assert len(others) == len(trials)
        means = others.query("status == 'ok'").groupby("label")["score"].mean()
        assert means["target"] > means["nontarget"]
