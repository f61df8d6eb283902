"""Several score files from any toolkits on the same trials, with intervals and paired tests."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tdsv.data.corpus import TARGET, WRONG_TEXT
from tdsv.data.inputs import Inputs, composed
from tdsv.errors import InputError
from tdsv.evaluation.comparison import Comparison, SystemScores
from tdsv.evaluation.conditions import conditions
from tdsv.evaluation.measure import Row, compare
from tdsv.evaluation.scorefile import labelled_scores, scores_for

_SHOWN_IDS = 5


def compare_scores(
    scores: Sequence[Path],
    trials: Path | None = None,
    det: Path | None = None,
    llr: bool = False,
    speakers: Path | None = None,
) -> list[Row]:
    """As `evaluate_scores`, with a row for each condition and file.

    Without a trial list, the trials are those of the first file. `speakers` is a Kaldi utt2spk: it
    adds intervals, and each file's difference in EER from the first.
    """
    first, *others = files = list(map(Path, scores))
    table = labelled_scores(first, trials)
    columns = [table["score"].to_numpy(), *(scores_for(table, trials or first, f) for f in others)]
    names = [file.stem for file in files]
    if len(set(names)) < len(names):
        names = list(map(str, files))
    status = pd.Series("ok", table.index)
    systems = {
        name: SystemScores({}, column, status, None, file, llr)
        for name, column, file in zip(names, columns, files, strict=True)
    }
    table = table.assign(model_speaker="", speaker="")
    if speakers:
        table = _with_speakers(table, Path(speakers), first)
    comparison = Comparison(table, systems, Path(), Path())
    rows, differences = compare(comparison, conditions(table), seed=0)
    if det:
        from tdsv.evaluation import plots  # imports matplotlib

        plots.write_det(det, comparison.curves(rows[0]["condition"]))
    from_first = {
        (pair["condition"], pair["system"]): {
            "difference": pair["difference"],
            "difference_low": pair["low"],
            "difference_high": pair["high"],
            "significant": pair["significant"] == "true",
        }
        for pair in differences
        if pair["other"] == names[0]
    }
    return [
        {"condition": row["condition"], "system": row["system"]}
        | {key: x for key, x in row.items() if key != "failed" and "improvement" not in key}
        | from_first.get((row["condition"], row["system"]), {})
        for row in rows
    ]


def _with_speakers(table: pd.DataFrame, utt2spk: Path, scores: Path) -> pd.DataFrame:
    """A model's speaker is that of its target trials, or else is listed, or else is the model."""
    if not {"model", "utterance"} <= set(table):
        raise InputError(f"{scores}: names no models and utterances, so speakers cannot be told")
    inputs = Inputs()
    rows = inputs.table(utt2spk).items()
    known = {composed(name): composed(speaker) for name, (_, speaker) in rows if speaker}
    inputs.raise_problems()
    models, utterances = (table[key].astype(str).map(composed) for key in ("model", "utterance"))
    if absent := sorted(set(utterances) - known.keys()):
        raise InputError(
            f'{utt2spk}: expected "utterance speaker" for every test utterance, but it lacks '
            f"{len(absent):,}, such as {' '.join(absent[:_SHOWN_IDS])}"
        )
    speaker, is_true = utterances.map(known), table["label"].isin([TARGET, WRONG_TEXT])
    owners = known | dict(zip(models[is_true], speaker[is_true], strict=True))
    claimed = models.map(owners).fillna(models)
    if (wrong := is_true != (claimed == speaker)).any():
        raise InputError(
            f"{utt2spk}: the speaker of {utterances[wrong].iloc[0]} contradicts the label of its "
            f"trial against {models[wrong].iloc[0]}: correct one of them"
        )
    return table.assign(model_speaker=claimed, speaker=speaker)
