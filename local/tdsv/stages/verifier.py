import json
from pathlib import Path

from tdsv.kaldi.bindings import open_binding
from tdsv.scoring.calibration import Calibration
from tdsv.streams.folders import identity, load_fusion
from tdsv.verifier.bundle import bundle_files, export


def verifier(*, fusion: Path, calibration: Path, bundle: Path, false_accept_percent: float) -> None:
    system = load_fusion(fusion, open_binding())
    calibrated = Calibration.from_dict(json.loads(calibration.read_bytes()))
    export(bundle_files(system, calibrated, false_accept_percent, identity(system)), bundle)
