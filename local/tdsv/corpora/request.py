"""What every corpus reader is given."""

import random
from dataclasses import dataclass
from pathlib import Path

from tdsv.data.inputs import Inputs


class CorpusAbsent(Exception):
    """A dry run met a corpus that is not there yet. The argument says what a run would do."""


@dataclass(frozen=True)
class Request[Options]:
    options: Options  # the `corpus` key of the config, or one item of its `train`
    seed: int
    corpora: Path  # where open corpora are kept
    directory: Path  # the experiment's prepared data
    inputs: Inputs
    dry_run: bool = False  # then nothing is fetched or synthesized

    def about[Other](self, options: Other) -> "Request[Other]":
        """The same request, for another reader."""
        return Request(options, self.seed, self.corpora, self.directory, self.inputs, self.dry_run)

    def generator(self, purpose: str) -> random.Random:
        """A stream for each purpose, so that one more draw for one leaves the others alone."""
        return random.Random(f"{self.seed} {purpose}")
