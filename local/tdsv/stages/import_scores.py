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
        lists = read_models(models)
        enrolling = (name for model in table["model"].unique() for name in lists[model])
        directions = _directions(given[0], sorted({*table["utterance"], *enrolling}))
        table["score"] = cosines(table, lists, directions, directions).round(6)
    else:
        table["score"] = scores_for(table, trials, given[0])
    table["status"] = np.where(table["score"] == RAW_FLOOR, "unscored", "ok")
    write_derived(table, scores, threshold, phones)


def cosines(
    trials: pd.DataFrame,
    lists: dict[str, tuple[str, ...]],
    enrolled: pd.DataFrame,
    tested: pd.DataFrame,
) -> np.ndarray:
    """Between each test utterance and the mean direction of the model's enrolment.

    `enrolled` and `tested` hold a vector of unit length for each utterance, by its id.
    """
    tests, scores = trials["utterance"].to_numpy(), np.empty(len(trials))
    for model, rows in trials.groupby("model").indices.items():
        mean = enrolled.loc[list(lists[model])].to_numpy().mean(0)
        scores[rows] = tested.loc[tests[rows]].to_numpy() @ mean / np.linalg.norm(mean)
    return scores


def _directions(path: Path, utterances: list[str]) -> pd.DataFrame:
    """A row for each utterance: its vector at unit length."""
    index = {} if path.suffix == ".ark" else read_scp(path)
    places = {composed(key): at for key, at in index.items()}
    names = list(map(composed, utterances))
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
    return pd.DataFrame(table / np.linalg.norm(table, axis=1, keepdims=True), utterances)
