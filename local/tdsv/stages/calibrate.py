import json
from dataclasses import asdict
from pathlib import Path

from tdsv.data.prepared import read_cases, read_models, read_recordings
from tdsv.files import write_text
from tdsv.kaldi.bindings import open_binding
from tdsv.scoring.cohort_trials import Said, Tried, cohort_trials, fit_calibration
from tdsv.stages.enrolments import usable_lists
from tdsv.stages.hearing import hear
from tdsv.streams.folders import load_fusion


def calibrate(
    *,
    models: Path,
    audio: Path,
    cases: Path,
    fusions: list[Path],
    pykaldi: list[Path],
    calibration: Path,
    folds: list[set[str]],
    utterances: int | None,
) -> None:
    """Each fold's speakers are tried with the one of `fusions` that was trained without them."""
    recordings, trials = read_recordings(audio), list[Tried]()
    for folder, speakers in zip(fusions, folds, strict=True):
        fusion = load_fusion(folder, open_binding(pykaldi))
        own = {name: r.speaker for name, r in recordings.items() if r.speaker in speakers}
        heard, _ = hear(fusion, (c for c in read_cases(cases) if c.utterance in own), recordings)
        said = {name: Said(own[name], each) for name, each in heard.items()}
        lists = {model: names for model, names in read_models(models).items() if names[0] in own}
        trials += cohort_trials(fusion, said, usable_lists(lists, heard, utterances))
    write_text(calibration, json.dumps(asdict(fit_calibration(trials)), indent=1))
