"""The last stage: from a directory of scores to metrics, study tables and the report."""

from pathlib import Path

from tdsv.data.prepared import read_trials
from tdsv.evaluation.comparison import Comparison
from tdsv.evaluation.measure import compare
from tdsv.files import write_text


def write_metrics(directory: Path, test_set: Path, seed: int) -> None:
    """Write metrics.tsv and differences.tsv."""
    tables = compare(Comparison(directory, read_trials(test_set)), seed)
    for name, table in zip(("metrics", "differences"), tables, strict=True):
        text = table.to_csv(sep="\t", index=False, float_format="{:z.4f}".format)
        write_text(directory / f"{name}.tsv", text)


def write_study(study: str, directory: Path, test_set: Path) -> None:
    """After `write_metrics`: write table.md, det.svg and the study's other tables and figures."""
    from tdsv.evaluation import studies  # imports matplotlib, which metrics do not need

    studies.write(study, Comparison(directory, read_trials(test_set)))


def write_report(directory: Path, test_set: Path, data_dir: Path) -> None:
    """After `write_metrics` and the studies: write report.html, det.svg and report/."""
    from tdsv.evaluation import report

    report.write(Comparison(directory, read_trials(test_set)), data_dir)
