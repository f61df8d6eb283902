"""An experiment with its prepared data: the questions that the workflow's rules ask."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from tdsv.config.derived import Derived, hears_audio, with_members
from tdsv.config.experiment import Config
from tdsv.config.seeds import seeded
from tdsv.config.spec import Spec
from tdsv.config.systems import FusedSystem, MixtureSystem, System
from tdsv.corpora.request import CorpusAbsent
from tdsv.data.prepared import cohort_in_training, read_recordings
from tdsv.data.summary import Summary
from tdsv.errors import InputError
from tdsv.files import lock
from tdsv.recipe.catalogue import Catalogue
from tdsv.recipe.loading import studies
from tdsv.recipe.prepare import prepare
from tdsv.recipe.requirements import unmet_requirements

# Models of so many speakers know each hardly better than a stranger, so all can calibrate them.
MANY_SPEAKERS = 60


class Fold(NamedTuple):
    speakers: list[str]  # of the cohort, to calibrate on
    without: list[str]  # the same people, under their ids in the training set


@dataclass(frozen=True)
class Lineup:
    """Systems compared on one protocol: the experiment's own, a condition's or a study's."""

    protocol: str
    reported: Mapping[str, System | Derived]

    @cached_property
    def needed(self) -> dict[str, Spec]:
        """With the systems that only take part in a sum."""
        return dict(with_members(self.reported))

    @cached_property
    def systems(self) -> dict[str, System]:
        """Those of them that score audio."""
        return {name: each for name, each in self.needed.items() if isinstance(each, System)}

    def scored_with(self, name: str) -> dict[str, System]:
        """The systems that share this one's likelihoods, itself included."""
        own = self.systems[name]
        if isinstance(own, FusedSystem):
            return {name: own}
        return {
            other: system
            for other, system in self.systems.items()
            if isinstance(system, MixtureSystem) and _share_likelihoods(own, system)
        }


def _share_likelihoods(one: MixtureSystem, other: MixtureSystem) -> bool:
    """They differ in normalization alone, and add the same models to the cohort."""
    extras = (
        [system.normalization.get(key) or None for key in ("warps", "training_speakers")]
        for system in (one, other)
    )
    return one.but(normalization=other.normalization) == other and next(extras) == next(extras)


class Experiment:
    """`summary` is None in a dry run whose corpus is not there yet; the plan is then a sketch."""

    def __init__(self, config: Config, catalogue: Catalogue, summary: Summary | None) -> None:
        self.config, self.catalogue, self.summary = config, catalogue, summary
        self.data = Path("data", config.name)
        self._lineups: dict[str, Lineup] = {}
        self._turn: BinaryIO | None = None

    @classmethod
    def prepare(cls, config: Config, catalogue: Catalogue, dry_run: bool = False) -> Self:
        """Wait for other runs of the same name, check the inputs, and update data/<name>.

        This is no rule, because Snakemake reruns all that follows a rule, changed or not, and
        because the names of the shared files depend on what is prepared.
        """
        self = cls(config, catalogue, None)
        waiting = f"Waiting for another run of '{config.name}' to end."
        self._turn = lock(self.data / ".running", waiting)
        try:
            self.summary = prepare(config, self.data, dry_run)
        except CorpusAbsent as step:
            print(
                f"A run will first {step}. Until then, the jobs are an estimate.", file=sys.stderr
            )
        return self

    @property
    def sets(self) -> Mapping[str, Mapping]:
        if self.summary:
            return self.summary.sets
        protocols = self.config.protocol, *self.config.conditions
        names = [f"{self.enrolled_in(each)}-enroll" for each in protocols]
        return dict.fromkeys(["train", "cohort", *names, *(f"{p}-test" for p in protocols)], {})

    def enrolled_in(self, protocol: str) -> str:
        """A condition that changes only the test side has the models of the protocol it varies."""
        return self.config.protocol if protocol.endswith("-test") else protocol

    @property
    def has_trials(self) -> bool:
        return not self.summary or bool(self.summary.protocols)

    def lineup(self, study: str = "") -> Lineup:
        """A study's, a condition's or a seed's, or for "" the experiment's own; or an error."""
        if study not in self._lineups:
            self._lineups[study] = self._line_up(study)
        return self._lineups[study]

    def _line_up(self, study: str) -> Lineup:
        if study in self.config.conditions:
            return Lineup(
                study, {n: s for n, s in self.lineup().reported.items() if hears_audio(s)}
            )
        if study.isdecimal():
            return Lineup(self.config.protocol, seeded(self.lineup().reported, int(study)))
        wanted = studies()[study] if study else self.config
        protocol = wanted.protocol
        if study and protocol == "full" and "full-test" not in self.sets:
            protocol = "main"
        found = Lineup(protocol, self.catalogue.systems(wanted.systems))
        if self.summary and (
            problems := unmet_requirements(found.needed, protocol, self.summary, self.data)
        ):
            raise InputError(*problems)
        return found

    def hours(self, set_name: str) -> float:
        return self.sets.get(set_name, {}).get("hours", 0)

    def shards(self, set_name: str) -> list[str]:
        """About one for each hour of speech, unless the config says how many."""
        step = 1 if set_name.startswith(self.config.conditions) else 2  # they run side by side
        count = self.config.shards or step * max(1, math.ceil(self.hours(set_name) / step))
        return [f"{number}of{count}" for number in range(1, count + 1)]

    @property
    def has_many_training_speakers(self) -> bool:
        return self.sets.get("train", {}).get("speakers", 0) >= MANY_SPEAKERS

    def folds(self, system: FusedSystem) -> list[Fold]:
        """Models know their training speakers better than they will know a stranger.

        So unless there are many, each half of the cohort is scored by models trained without it.
        """
        speakers, in_training = self._cohort
        heard = in_training if system.hold_out and not self.has_many_training_speakers else {}
        halves = [speakers[::2], speakers[1::2]] if heard else [speakers]
        return [Fold(half, sorted(s for s in heard if heard[s] in half)) for half in halves]

    @cached_property
    def _cohort(self) -> tuple[list[str], dict[str, str]]:
        if not self.summary:
            return [], {}
        cohort, training = (
            read_recordings(self.data / s / "audio.json") for s in ("cohort", "train")
        )
        return sorted({r.speaker for r in cohort.values()}), cohort_in_training(cohort, training)
