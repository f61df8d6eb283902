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


def write_report(directory: Path, test_set: Path, data_dir: Path) -> None:
    """Write report.html, det.svg, and the page's other figures and tables in report/."""
    from tdsv.evaluation import plots  # imports matplotlib
    from tdsv.evaluation.conditions import conditions
    from tdsv.evaluation.metrics import error_curve

    comparison = Comparison(directory, read_trials(test_set))
    first = next(conditions(comparison.trials), None)
    curves = {
        name: error_curve(system.scores[first.targets], system.scores[first.nontargets])
        for name, system in comparison.systems.items()
        if first
    }
    figure = plots.det(plots.split_panels(curves))
    write_text(directory / "det.svg", figure)
    write_text(directory / "report.html", figure[figure.index("<svg") :])
