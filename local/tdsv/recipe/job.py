"""What every stage is told, and how it opens the results of earlier stages."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tdsv.kaldi.alignment import Alignment
from tdsv.kaldi.archives import Archive
from tdsv.kaldi.binding import Binding, open_binding
from tdsv.recipe.parts import Files, Part, extra_cohort_part, shard_names, speakers_part
from tdsv.speaker.mixtures import Mixtures
from tdsv.speaker.storage import Speakers

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    files: Files
    part: Part = field(default_factory=dict)
    shards: Mapping[str, int] = field(default_factory=dict)  # of each set that it reads
    set_name: str = ""
    protocol: str = ""
    shard: str = ""
    sample_rate: int = 0
    pykaldi_python: str | None = None
    threads: int = 1

    @cached_property
    def binding(self) -> Binding:
        return open_binding(self.pykaldi_python)

    def share[T](self, items: Sequence[T]) -> Sequence[T]:
        """This shard's items. Results do not depend on how they are shared out."""
        number, count = map(int, self.shard.split("of"))
        return items[number - 1 :: count]

    def _shards(self, set_name: str) -> list[str]:
        """All shards of a set, but only its own if the job is one of that set's."""
        return shard_names(self.shards[set_name]) if set_name in self.shards else [self.shard]

    def features(self, part: Part, set_name: str) -> Archive:
        """By utterance; silent ones are absent."""
        return Archive([self.files.features(part, set_name, s) for s in self._shards(set_name)])

    def alignments(self, aligner: Part, set_name: str) -> "Alignments":
        """By case; those that did not align are absent."""
        ids, lengths = (
            Archive([path(aligner, set_name, s) for s in self._shards(set_name)], integers=True)
            for path in (self.files.alignments, self.files.word_lengths)
        )
        return Alignments(ids, lengths)

    def speakers(self, system: Part, set_name: str, base: Mixtures) -> Speakers:
        return Speakers(self.speaker_files(system, set_name), base)

    def speaker_files(self, system: Part, set_name: str) -> list[Path]:
        part = speakers_part(system)
        paths = [self.files.speakers(part, set_name, s) for s in self._shards(set_name)]
        if set_name == "cohort" and (extra := extra_cohort_part(system)):
            paths.append(self.files.extra_cohort(extra))
        return paths


@dataclass(frozen=True, eq=False)
class Alignments(Mapping[str, Alignment]):
    transition_ids: Archive
    word_lengths: Archive

    def __getitem__(self, key: str) -> Alignment:
        return Alignment(self.transition_ids[key], self.word_lengths[key])

    def __contains__(self, key: object) -> bool:
        return key in self.transition_ids

    def __iter__(self) -> Iterator[str]:
        return iter(self.transition_ids)

    def __len__(self) -> int:
        return len(self.transition_ids)


def progress[T](items: Sequence[T], what: str) -> Iterator[T]:
    """Go through `items`, and log each twentieth of the way."""
    for done, item in enumerate(items):
        if done % (len(items) // 20 + 1) == 0:
            log.info("%d of %d %s", done, len(items), what)
        yield item
