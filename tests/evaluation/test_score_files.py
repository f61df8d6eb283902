import json
import unicodedata

import pytest
from made_up_results import CALIBRATED, opened, trial_table, write_comparison

from tdsv.errors import InputError
from tdsv.evaluation.comparison import read_tsv
from tdsv.evaluation.measure import write_metrics
from tdsv.evaluation.scorefile import evaluate_scores

# One target of four scores below one non-target of four.
SCORES = {"target": [2.5, 4.5, 5.5, 6.5], "nontarget": [-0.5, 1.5, 1.75, 3.5]}
TRIALS = [
    {"model": model, "utt": utt, "score": score, "label": label, "bit": int(label == "target")}
    for model, (label, scores) in zip(("007", "7"), SCORES.items(), strict=True)
    for utt, score in zip(("NA", "1e3", "josé", "a.b"), scores, strict=True)
]
EXPECTED = {"condition": "speaker", "targets": 4, "nontargets": 4}
EXPECTED |= {"eer": 25.0, "fr_at_fa1": 25.0, "min_dcf": 0.25}


def lines(form, trials=TRIALS):
    return "".join(form.format(**trial) + "\n" for trial in trials)


@pytest.fixture
def evaluate(tmp_path):
    def run(scores, trials=None, **options):
        (tmp_path / "scores").write_bytes(scores.encode())
        (tmp_path / "trials").write_bytes((trials or "").encode())
        return evaluate_scores(tmp_path / "scores", trials and tmp_path / "trials", **options)

    return run


@pytest.mark.parametrize(
    "text",
    [
        lines("{score} {label}"),
        lines("{bit},{score:e}"),
        lines("{model} {utt} {score} {label}").upper(),
        lines("  {model}  {utt}\t{label} {score} \n").rstrip(),
        lines("{bit} {model} {utt} {score}"),
        lines("{score}\xa0{label}\xa0"),
        "\ufeff" + lines('"{model}", {utt}, {score}, {label}\r'),
        "```csv\r\n" + lines("{model},{utt},{score},{label}\r") + "```",
        "Label;Score\n" + lines("{label};{score}").replace(".", ","),
        "Run 3\n\nscore\tnote\tis_target\n" + lines("{score}\ttwo words\t{bit}"),
        "# made by hand\nfirst second cosine same\n" + lines("{model} {utt} {score} {bit}"),
    ],
)
def test_labelled_score_files_give_the_same_metrics(evaluate, text):
    assert json.loads(json.dumps(evaluate(text))) == [pytest.approx(EXPECTED)]


@pytest.mark.parametrize("scores", ["{model} {utt} {score}", "{score} {model} {utt}"])
@pytest.mark.parametrize("trials", ["{model} {utt} {label}", "{bit} {model} {utt}"])
def test_a_trial_list_labels_and_picks_the_scores(evaluate, scores, trials):
    unlisted = {"model": "7", "utt": "other", "score": 9.5}
    result = evaluate(lines(scores, [unlisted, *TRIALS[::-1]]), lines(trials))
    assert result == [pytest.approx(EXPECTED)]


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC"), ("NFD", "NFD")])
def test_ids_match_with_composed_and_decomposed_accents(evaluate, forms):
    files = lines("{model} {utt} {score}"), lines("{model} {utt} {label}")
    assert evaluate(*map(unicodedata.normalize, forms, files)) == [pytest.approx(EXPECTED)]


def test_ids_that_look_like_numbers_stay_text(evaluate):
    scores = "model utterance score\n007 1.0 0.9\n7 1.0 0.1\n007 1 0.2\n7 1 0.8\n"
    trials = "007 1.0 target\n7 1.0 nontarget\n007 1 nontarget\n7 1 target\n"
    assert evaluate(scores, trials)[0]["eer"] == 0


def test_a_repeated_pair_takes_its_scores_in_order(evaluate):
    scores = lines("{model} {utt} {score}") + "007 NA 9.5\n"
    rows = evaluate(scores, lines("{model} {utt} {label}") + "007 NA wrong-text other words\n")
    assert [(row["condition"], row["eer"]) for row in rows[:2]] == [("speaker", 25), ("text", 100)]


def test_our_own_table_gives_the_recipes_metrics(tmp_path):
    test_set = write_comparison(tmp_path, trial_table(), {"a": (CALIBRATED, 2)})
    write_metrics(opened(tmp_path, test_set), 0)
    recipe = read_tsv(tmp_path / "metrics.tsv").set_index("condition")
    rows = evaluate_scores(tmp_path / "scores" / "a.tsv", llr=True)
    assert [row["condition"] for row in rows] == ["speaker", "text", "speaker-and-text"]
    for row in rows:
        expected = recipe.loc[row.pop("condition"), list(row)].to_dict()
        assert "min_cllr" in row and row == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("name", "start"), [("d.svg", b"<?xml"), ("d.PDF", b"%PDF")])
def test_the_det_plot_has_the_format_of_its_name(evaluate, tmp_path, name, start):
    evaluate(lines("{score} {label}"), det=tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


FULL = lines("{model} {utt} {score} {label}")
BARE, LIST = lines("{model} {utt} {score}"), lines("{model} {utt} {label}")


@pytest.mark.parametrize(
    ("scores", "trials", "message"),
    [
        (FULL + "\nm u nan target\n", None, 'scores:10: the score "nan" is not a finite'),
        (FULL + "m u -inf target\n", None, 'scores:9: the score "-inf" is not a finite'),
        (BARE + "m u\n", LIST, "scores:9: the score is missing"),
        ("m u oops\n" + BARE, LIST + "m u target\n", "trials:9: m u has no score"),
        (FULL + "m u 0.5 maybe\n", None, 'scores:9: "maybe" is not a label'),
        (FULL + "m u 0.5\n", None, "scores:9: this trial has no label"),
        (FULL + "m u 0.5 target 7\n", None, "scores:9: 5 fields"),
        ("label,score\n" + "1,0.5\n" * 1200 + "0,0,5\n", None, "line 1202"),
        (FULL + "7 NA 0.1 nontarget\n", None, "scores:9: 7 NA has a score on an earlier line"),
        (BARE + "7 NA 0.1\n", LIST, "scores:9: 7 NA has a score on an earlier line"),
        (BARE, LIST + "8 NA target\n", "trials:9: 8 NA has no score"),
        (BARE, None, "give the trial list"),
        (lines("{score} {label}"), LIST, "leave out the trial list"),
        ("1 0\n0 1\n", None, 'scores:1: this could be "score label" or "label score"'),
        ("score llr label\n1 2 target\n", None, "could each be the score"),
        ("0.5 target\n0.7 target\n", None, "both target and nontarget"),
        ("", None, "found no scores"),
    ],
    ids=range(17),
)
def test_bad_files_are_refused_with_place_and_cause(evaluate, scores, trials, message):
    with pytest.raises(InputError) as raised:
        evaluate(scores, trials)
    assert message in str(raised.value)


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="absent: cannot be read"):
        evaluate_scores(tmp_path / "absent")


# In Bob's files a trial is a target when two speakers' ids are the same.
BOB = [
    trial
    | {"sign": 2 * trial["bit"] - 1, "n": n, "claim": n % 4 + 1, "real": n % 4 + 2 - trial["bit"]}
    for n, trial in enumerate(TRIALS)
]


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("", "{model} {utt} {score} {label} 21.3071 19.8812 0.2210 0.1984"),
        ("", "{sign} {score}"),
        ("", "{sign:e} {score:e}"),
        ("", "{claim} {real} s{real}/{n} {score}"),
        ("", "spk{claim} spk{real} probe {score}"),
        ("", "{claim} m{claim} {real} {n} {score}"),
        ("bio_ref_subject_id,probe_subject_id,key,score,sex\n", "{claim},{real},f{n},{score},m"),
        (
            "probe_key,probe_template_id,probe_subject_id,"
            "bio_ref_key,bio_ref_template_id,bio_ref_subject_id,score\n",
            "f{n},{n},{real},g{claim},t{claim},{claim},{score}",
        ),
        ("Run 3\nmodel utterance score label\n", "{model} {utt} {score} {label}"),
        ("sep=;\nscore;label\n", "{score};{label}"),
    ],
)
def test_wespeakers_and_bobs_files_and_titles_are_read(evaluate, header, form):
    assert evaluate(header + lines(form, BOB)) == [pytest.approx(EXPECTED)]


def test_bobs_first_speaker_is_not_taken_for_a_label(evaluate):
    rows = (f"{c} {n % 9} u{n} {(c == n % 9) + 0.5}\n" for c in (1, 2, 3) for n in range(1080))
    [result] = evaluate("".join(rows))
    assert (result["targets"], result["nontargets"], result["eer"]) == (360, 2880, 0)


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ("1 1 a 0.9\n0 1 b 0.1\n", 'could be "label model utterance score" or "claimed_id'),
        ("m a same 0.9\nm b other 0.1\n", "no labels that are known"),
        ("1 0.9\n0 0.1\n-1 0.5\n", "labels 0 and -1"),
    ],
)
def test_files_that_only_look_like_bobs_are_refused(evaluate, scores, message):
    with pytest.raises(InputError, match=message):
        evaluate(scores)
