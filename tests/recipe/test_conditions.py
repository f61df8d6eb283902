import re

import pandas as pd
import yaml

from running import example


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
