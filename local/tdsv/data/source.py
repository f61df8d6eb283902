"""Where audio is. Stages that only pass this on need not load any decoder."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Audio:
    """Where an utterance is: a file, or a command that ends in `|`, whole or in part."""

    source: str
    start_s: float = 0.0
    end_s: float | None = None

    @property
    def is_command(self) -> bool:
        return str(self.source).endswith("|")

    @property
    def is_segment(self) -> bool:
        return self.start_s > 0 or self.end_s is not None
