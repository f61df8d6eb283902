import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from tdsv.files import write_text
from tdsv.scoring.cohort_trials import Trials
from tdsv.scoring.fitting import fit_calibration


def calibrate(*, trials: list[Path], calibration: Path) -> None:
    shards = [Trials(**arrays) for arrays in map(np.load, trials) if arrays]
    write_text(calibration, json.dumps(asdict(fit_calibration(shards)), indent=1))
