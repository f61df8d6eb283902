"""The papers' studies by name, and the files that each leaves."""

import json
from pathlib import Path

from tdsv.errors import InputError
from tdsv.evaluation import plots, pooled_study, tnorm_studies
from tdsv.evaluation.comparison import Comparison
from tdsv.evaluation.tables import Plot, Section
from tdsv.files import write_text

STUDIES = {
    "enrollment-size": tnorm_studies.enrollment_size,
    "baum-welch-grid": tnorm_studies.baum_welch_grid,
    "mllr-grid": tnorm_studies.mllr_grid,
    "cohort-size": tnorm_studies.cohort_size,
    "tnorm": tnorm_studies.tnorm,
    "pooled": pooled_study.pooled,
}


def write_study(
    study: str, comparison: Comparison, markdown: Path, for_report: Path, figures: Path
) -> None:
    """Write the study's tables, its figures, and its section of the report."""
    if study not in STUDIES:
        raise InputError(f"There is no study {study!r}. Choose from: {', '.join(STUDIES)}.")
    if "speaker" in comparison.metrics:
        section = STUDIES[study](comparison)
    else:
        text = "No results: this study needs trials labelled target and nontarget."
        section = Section(study, text, plots=[Plot("det", "", plots.det({}))])
    section.write_files(figures)
    write_text(for_report, json.dumps(section.shown()))
    write_text(markdown, section.markdown())
