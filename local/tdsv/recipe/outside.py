"""The files outside an experiment on which a system's scores depend."""

from pathlib import Path

from tdsv.config.derived import Outside, OutsideScores, ScoreFusion
from tdsv.data.scp import read_scp


def outside_files(system: Outside) -> list[Path]:
    """The file that it names, then the archives that an index points to."""
    if isinstance(system, OutsideScores):
        return [Path(system.scores).expanduser()]
    path = Path(system.embeddings).expanduser()
    is_index = path.suffix != ".ark" and path.is_file()
    return [path, *sorted({ark for ark, _ in read_scp(path).values()} if is_index else ())]


def development_files(system: ScoreFusion, protocol: str) -> list[Path]:
    """That experiment's trials, then each system's scores."""
    name = str(system.development)
    scores = (Path("exp", name, "scores", f"{member}.tsv") for member in system.fusion)
    return [Path("data", name, f"{protocol}-test", "trials.tsv"), *scores]
