"""The enrolment and test utterances of a prepared experiment, from its folder in data/."""

from pathlib import Path

from tdsv.data.prepared import PreparedAudio, read_recordings


def main_recordings(data: Path) -> dict[str, PreparedAudio]:
    enrolled, tested = (read_recordings(data / f"main-{s}/audio.json") for s in ("enroll", "test"))
    return enrolled | tested


def eval_table(data: Path, name: str) -> dict[str, str]:
    """A Kaldi table such as `text`, by utterance."""
    lines = (data / "eval" / name).read_text("utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines)
