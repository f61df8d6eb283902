"""What every corpus reader is given."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tdsv.data.inputs import Inputs


@dataclass(frozen=True)
class Request:
    options: dict[str, Any]  # the `corpus` key of the config, or one item of its `train`
    seed: int
    corpora: Path  # where open corpora are kept
    directory: Path  # the experiment's prepared data
    inputs: Inputs

    def generator(self, purpose: str) -> random.Random:
        """A stream for each purpose, so that one more draw for one leaves the others alone."""
        return random.Random(f"{self.seed} {purpose}")
