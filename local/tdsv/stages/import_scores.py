from pathlib import Path

import numpy as np
import pandas as pd

from tdsv.data.inputs import composed
from tdsv.data.prepared import read_models
from tdsv.data.scp import read_scp
from tdsv.data.tsv import read_tsv
from tdsv.errors import InputError
from tdsv.evaluation.scorefile import scores_for
from tdsv.kaldi.archives import read_vector, read_vectors
from tdsv.stages.score_table import LISTED_COLUMNS, RAW_FLOOR, write_derived

SHOWN_IDS = 5


def import_scores(
    *,
    trials: Path,
    models: Path,
    given: list[Path],
    scores: Path,
    threshold: Path,
    phones: Path,
    are_embeddings: bool,
) -> None:
    """The first of the `given` files holds scores or embeddings from elsewhere."""
    table = read_tsv(trials, LISTED_COLUMNS)
    table.index += 2  # by line, for messages
    if are_embeddings:
        table["score"] = _cosines(table, read_models(models), given[0]).round(6)
    else:
        table["score"] = scores_for(table, trials, given[0])
    table["status"] = np.where(table["score"] == RAW_FLOOR, "unscored", "ok")
    write_derived(table, scores, threshold, phones)


def _cosines(trials: pd.DataFrame, lists: dict[str, tuple[str, ...]], path: Path) -> np.ndarray:
    """Between each test utterance and the mean direction of the model's enrolment."""
    claims = trials.groupby("model").indices
    tests = trials["utterance"].to_numpy()
    names = pd.Index(sorted({*tests, *(name for model in claims for name in lists[model])}))
    directions, cosines = _directions(path, names), np.empty(len(trials))
    for model, rows in claims.items():
        mean = directions[names.get_indexer(lists[model])].mean(0)
        cosines[rows] = directions[names.get_indexer(tests[rows])] @ mean / np.linalg.norm(mean)
    return cosines


def _directions(path: Path, names: pd.Index) -> np.ndarray:
    """The utterances' vectors at unit length, (utterances, dimensions)."""
    index = {} if path.suffix == ".ark" else read_scp(path)
    places, names = {composed(key): at for key, at in index.items()}, names.map(composed)
    try:
        if path.suffix == ".ark":
            vectors = {composed(key): vector for key, vector in read_vectors(path).items()}
        else:
            vectors = {name: read_vector(*places[name]) for name in names if name in places}
    except Exception as error:  # kaldi-io has no class for its own
        raise InputError(f"{path}: expected Kaldi's float vectors, but: {error!r}") from None
    if absent := [name for name in names if name not in vectors]:
        shown = " ".join(absent[:SHOWN_IDS])
        raise InputError(f"{path}: has no embedding of {len(absent):,} utterances, such as {shown}")
    size = len(vectors[names[0]])
    for name in names:
        if len(vectors[name]) != size or not 0 < np.linalg.norm(vectors[name]) < np.inf:
            raise InputError(f"{path}: {name} needs {size} finite numbers that are not all 0")
    table = np.array([vectors[name] for name in names], float)
    return table / np.linalg.norm(table, axis=1, keepdims=True)
