"""Features that are stored without their differences, as Kaldi's own recipes store them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tdsv.kaldi.archives import Archive


class ArchiveWithDeltas(Archive):
    """As through Kaldi's `add-deltas`. An `order` of 0 adds nothing."""

    def __init__(self, arks: Sequence[Path], order: int) -> None:
        super().__init__(arks)
        self._order = order

    def __getitem__(self, key: str) -> np.ndarray:
        stored = super().__getitem__(key)
        if not self._order:
            return stored
        from tdsv.kaldi.kalpy_binding import add_deltas  # most jobs are spared loading Kaldi

        return add_deltas(stored, self._order)
