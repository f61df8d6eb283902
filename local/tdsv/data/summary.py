"""What a prepared experiment holds, for people and for the workflow."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Summary:
    synthetic: bool
    # Per set: utterances, speakers, hours and untranscribed; `models` in cohort and enrolment
    # sets; in test sets `trials`, the count per label ("unlabelled" in a list without labels).
    sets: dict[str, dict[str, Any]]
    protocols: list[str]
    cohort_speakers: int
    enrolled_tests: dict[str, list[str]]  # per protocol, test utterances that enrol some model
    left_out: list[dict[str, str]]  # set, utterance, reason
    notes: list[str]
    digest: str  # of the content of all inputs, wherever they are stored

    @classmethod
    def read(cls, path: Path) -> "Summary":
        return cls(**json.loads(path.read_bytes()))

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1) + "\n"

    def __str__(self) -> str:
        lines = [f"{'set':<18}{'utterances':>11}{'speakers':>10}{'hours':>8}"]
        for name, counts in self.sets.items():
            details = [f"{n:,} {label} trials" for label, n in counts.get("trials", {}).items()]
            details += [f"{counts[k]:,} {k}" for k in ("models", "untranscribed") if counts.get(k)]
            lines.append(
                f"{name:<18}{counts['utterances']:>11,}{counts['speakers']:>10,}"
                f"{counts['hours']:>8.2f}  {', '.join(details)}".rstrip()
            )
        if self.left_out:
            first = self.left_out[0]
            lines.append(
                f"Utterances left out: {len(self.left_out):,}, such as "
                f"{first['utterance']} ({first['reason']}). summary.json lists them all."
            )
        return "\n".join([*lines, *self.notes])
