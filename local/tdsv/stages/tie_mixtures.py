from pathlib import Path

from tdsv.config.acoustic import Tied
from tdsv.kaldi.archives import Alignments
from tdsv.kaldi.deltas import ArchiveWithDeltas
from tdsv.kaldi.topology import Parameters, state_of
from tdsv.speaker.storage import read_base, write_base
from tdsv.speaker.tied import tie
from tdsv.stages.training_speech import aligned_frames, usable_cases


def tie_mixtures(
    *,
    audio: Path,
    cases: Path,
    features: list[Path],
    alignments: list[Path],
    codebook: Path,
    aligner: Path,
    arrays: Path,
    base: Tied,
    deltas: int = 0,
) -> None:
    """The Gaussians are the `codebook`'s, and the transitions the `aligner`'s."""
    archive = ArchiveWithDeltas(features, deltas)
    usable = usable_cases(cases, audio, archive, base.without)
    frames, transition_ids = aligned_frames(usable, archive, Alignments(alignments))
    _, self_loops = read_base(aligner)
    model = tie(read_base(codebook)[0], frames, state_of(transition_ids), len(self_loops))
    write_base(arrays, Parameters(model.weights, model.means, model.variances, self_loops))
