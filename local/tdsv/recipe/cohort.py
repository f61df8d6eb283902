"""Which cohort speakers trained the base models, and the folds that hold them out."""

from pathlib import Path

from tdsv.data.prepared import read_recordings
from tdsv.recipe.parts import Part


def cohort_in_training(data: Path) -> dict[str, str]:
    """For each training speaker who is in the cohort, by id or by audio, that cohort speaker."""
    cohort = read_recordings(data / "cohort").values()
    known = {key: r.speaker for r in cohort for key in (r.speaker, r.digest)}
    training = read_recordings(data / "train").values()
    return {
        r.speaker: known[key] for r in training for key in (r.speaker, r.digest) if key in known
    }


def calibration_folds(data: Path, hold_out: bool) -> list[Part]:
    """Cohort `speakers` to calibrate on, and the training speakers to do `without` meanwhile.

    Models know their training speakers better than they will know a stranger. So each half of
    the cohort is scored by a twin of the system that was trained without it.
    """
    speakers = sorted({r.speaker for r in read_recordings(data / "cohort").values()})
    heard = cohort_in_training(data) if hold_out else {}
    halves = [speakers[::2], speakers[1::2]] if heard else [speakers]
    return [
        {"speakers": half, "without": sorted(s for s in heard if heard[s] in half)}
        for half in halves
    ]
