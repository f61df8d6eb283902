"""Changing the code, as docs/architecture.md shows it."""

import re
import shutil

import numpy as np
import yaml

from running import ROOT


def test_a_normalization_is_added_in_one_place_and_an_edit_of_it_rescores(
    copy, tmp_path, monkeypatch
):
    checkout, manual = tmp_path / "checkout", (ROOT / "docs/architecture.md").read_text()
    for folder in "local", "workflow", "conf", "profiles":
        shutil.copytree(ROOT / folder, checkout / folder)
    for file in "Snakefile", "environment.yml":
        shutil.copy(ROOT / file, checkout)
    monkeypatch.setenv("PYTHONPATH", str(checkout / "local"))
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", manual, re.DOTALL))
    changes = yaml.safe_load(blocks["yaml"])
    changes["define"] |= copy.config["define"]
    module = checkout / "local/tdsv/scoring/normalizations.py"
    module.write_text(module.read_text() + blocks["python"])

    def penalties():
        assert set(copy.run("score", **changes)) == {"score_shard", "collect_scores", "score"}
        plain = copy.scores("mllr").query("status == 'ok'")["score"]
        names = "mine.weight=0.5", "mine.weight=1"
        return [plain - copy.scores(name)["score"][plain.index] for name in names]

    half, whole = penalties()
    np.testing.assert_allclose(2 * half, whole, atol=1e-4)

    module.write_text(module.read_text().replace("base).max()", "base).max() * np.nan"))
    for _ in range(2):  # the second run must not take the old tables for finished work
        failed = copy.attempt("score", **changes)
        assert failed.returncode and "'cohort-max' gave NaN" in failed.stderr[-600:]
    module.write_text(module.read_text().replace("base).max() * np.nan", "base).min()"))
    assert (penalties()[1] < whole).all()
