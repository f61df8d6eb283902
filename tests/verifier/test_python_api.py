import io
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import parselmouth
import pytest
import soundfile
import soxr
from parselmouth.praat import call

import tdsv
from tdsv import InputError, Verifier

OTHER_WORDS = "yes no maybe apple zebra"


def junk():
    rng, t = np.random.default_rng(0), np.arange(24000) / 8000
    bursts, noise = np.maximum(0, np.sin(2 * np.pi * 2 * t)) ** 2, rng.normal(0, 0.1, len(t))
    steady = {
        "silence": 0 * t,
        "noise": noise,
        "rumble": noise.cumsum() / 100,
        "tone": 0.3 * np.sin(2 * np.pi * 440 * t),
        "dtmf": 0.2 * (np.sin(2 * np.pi * 697 * t) + np.sin(2 * np.pi * 1209 * t)),
        "sweep": 0.3 * np.sin(2 * np.pi * 500 * t**2),
        "square": np.sign(np.sin(2 * np.pi * 120 * t)),
        "offset": 0 * t + 0.5,
    }
    return steady | {f"{name} in bursts": x * bursts + noise / 100 for name, x in steady.items()}


def test_the_decision_names_its_reason_and_the_score_is_the_recipes(ann):
    accepted = ann.verifier.verify("ann", *ann.genuine)
    assert accepted and accepted.reason == "match"
    assert accepted.score == pytest.approx(ann.score, abs=1e-4)
    assert sum(p.contribution for p in accepted.phones) == pytest.approx(
        accepted.speaker_score, abs=1e-4
    )
    assert " ".join(word.label for word in accepted.words) == ann.genuine[0]
    attempts = ann.impostor, (OTHER_WORDS, ann.genuine[1]), (ann.genuine[0], (np.zeros(8000), 8000))
    decisions = [ann.verifier.verify("ann", *attempt) for attempt in attempts]
    assert [d.reason for d in decisions] == ["voice", "words", "too little speech"] and not any(
        decisions
    )


def test_arrays_files_and_spellings_give_the_same_score_from_any_thread(ann):
    text, path = ann.genuine
    floats, rate = soundfile.read(path)
    forms = [
        path,
        (floats, rate),
        (soundfile.read(path, dtype="int16")[0], rate),
        (np.c_[floats, floats], rate),
        Path(path).read_bytes(),
    ]
    attempts = [
        (words, form) for words in (text, text.lower().replace(" ", "-") + "!") for form in forms
    ]
    with ThreadPoolExecutor(8) as pool:
        scores = [d.score for d in pool.map(lambda a: ann.verifier.verify("ann", *a), attempts * 4)]
    assert scores == pytest.approx([ann.score] * 40, abs=1e-4)
    decision = ann.verifier.verify("ann", text, io.BytesIO(forms[-1]))
    assert (decision.score, decision.name, decision.bundle) == (
        scores[0],
        "ann",
        ann.verifier.bundle,
    )


def test_silence_around_the_phrase_changes_nothing_but_the_times(ann):
    (samples, rate), plain = (
        soundfile.read(ann.genuine[1]),
        ann.verifier.verify("ann", *ann.genuine),
    )
    zeros, room = np.zeros(3 * rate), np.tile(samples[: rate // 10], 30)
    for padding, tolerance in (zeros, 0.2), (room, 2):
        padded = ann.verifier.verify(
            "ann", ann.genuine[0], (np.r_[padding, samples, padding], rate)
        )
        assert padded and padded.score == pytest.approx(plain.score, abs=tolerance)
        assert padded.words[2].start_s == pytest.approx(plain.words[2].start_s + 3, abs=0.03)


def test_a_wrong_word_is_named_and_marked(ann, tmp_path):
    asked = ann.genuine[0].split()
    said, asked[3] = asked[3], "SEVEN" if asked[3] != "SEVEN" else "FOUR"
    path = tmp_path / "why.TextGrid"
    decision = ann.verifier.verify("ann", " ".join(asked), ann.genuine[1], explain=path)
    slip = decision.slip
    assert (decision.reason, slip.position, slip.expected, slip.heard) == (
        "words",
        3,
        asked[3],
        said,
    )
    grid = parselmouth.read(str(path))
    interval = call(grid, "Get interval at time", 5, (slip.start_s + slip.end_s) / 2)
    assert call(grid, "Get label of interval", 5, interval) == str(slip)


def test_saying_more_than_the_prompt_is_rejected(ann):
    half = " ".join(ann.genuine[0].split()[:3])
    assert ann.verifier.verify("ann", half, ann.genuine[1]).reason == "words"


@pytest.mark.parametrize("name", junk())
def test_what_is_not_speech_is_never_accepted_or_enrolled(ann, name):
    recording = junk()[name], 8000
    for text in "six", "oh", ann.genuine[0]:
        assert ann.verifier.verify("ann", text, recording).score == -10
    with pytest.raises(InputError, match="Recording 1"):
        ann.verifier.enroll("bob", [(ann.genuine[0], recording), *ann.enrolment])


@pytest.mark.parametrize(
    ("text", "recording", "message"),
    [
        ("one", (np.full(8000, np.nan), 8000), "NaN"),
        ("one", (np.zeros(8000), 4000), "4,?000"),
        ("one", np.zeros(8000), "a pair"),
        ("one", "absent.wav", "absent.wav"),
        ("blorf one quuxle", None, "(?s)BLORF.*QUUXLE"),
        ("", None, "no words"),
        ("one " * 1001, None, "1,?000"),
        ("one", (np.zeros(8000 * 601, np.int8), 8000), "600"),
    ],
    ids=range(8),
)
def test_bad_input_is_an_error_that_names_the_cause(ann, text, recording, message):
    with pytest.raises(InputError, match=message):
        ann.verifier.verify("ann", text, ann.genuine[1] if recording is None else recording)


def test_memory_grows_no_faster_than_the_utterance(ann):
    (samples, rate), peaks = soundfile.read(ann.genuine[1], dtype="float32"), []
    for repeats in 8, 64:
        tracemalloc.start()
        decision = ann.verifier.verify(
            "ann", f"{ann.genuine[0]} " * repeats, (np.tile(samples, repeats), rate)
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert len(decision.words) == 6 * repeats
    assert peaks[1] < 9 * peaks[0]


def test_enrolment_says_what_it_needs(ann):
    (text, path), *others = ann.enrolment
    with pytest.raises(InputError, match="does not match its text"):
        ann.verifier.enroll("bob", [(OTHER_WORDS, path), *others])
    with pytest.raises(InputError, match="give each recording once"):
        ann.verifier.enroll("bob", [(text, path), *ann.enrolment])
    second_word = ann.verifier.verify("ann", *ann.genuine).words[1]
    samples, rate = soundfile.read(ann.genuine[1])
    start = np.r_[samples[: int(second_word.end_s * rate)], samples[-rate // 5 :]]
    with pytest.raises(InputError, match=r"s of speech, and enrolment needs 5.0 s"):
        ann.verifier.enroll("bob", [(" ".join(ann.genuine[0].split()[:2]), (start, rate))])
    with pytest.raises(InputError, match="enrolled already"):
        ann.verifier.enroll("ann", others)
    assert [(s.name, s.recordings) for s in ann.verifier.store.speakers()] == [("ann", 6)]


def test_adding_recordings_equals_enrolling_on_all(ann):
    ann.verifier.enroll("ann", ann.enrolment[:3], overwrite=True)
    assert ann.verifier.verify("ann", *ann.genuine).score != pytest.approx(ann.score, abs=1e-2)
    assert ann.verifier.add("ann", ann.enrolment[3:]).recordings == 6
    assert ann.verifier.verify("ann", *ann.genuine).score == pytest.approx(ann.score, abs=1e-4)


def test_an_enrolment_recording_is_refused_as_a_test_even_in_disguise(ann):
    text, path = ann.enrolment[2]
    samples, rate = soundfile.read(path)
    disguised = soxr.resample(np.r_[samples[:555], samples] * 0.4, rate, 44100), 44100
    for recording in path, disguised:
        with pytest.raises(InputError, match="was used to enrol 'ann'"):
            ann.verifier.verify("ann", text, recording)


def test_a_lower_false_accept_rate_raises_the_threshold(ann, bundle):
    strict = Verifier(bundle, "unused", 0.001).threshold
    assert strict > ann.verifier.threshold
    assert ann.verifier.verify("ann", *ann.genuine, false_accept_percent=0.001).threshold == strict


def test_extra_words_need_no_new_bundle(ann, bundle, tmp_path):
    first, *rest = ann.genuine[0].split()
    lines = (bundle / "lexicon.txt").read_text().splitlines()
    own = [line.replace(first, "Blorf", 1) for line in lines if line.startswith(f"{first} ")]
    (tmp_path / "words.txt").write_text("\r\n".join(own), encoding="utf-8-sig")
    attempt = "ann", " ".join(["blorf", *rest]), ann.genuine[1]
    with pytest.raises(tdsv.errors.UnknownWords, match="BLORF.*--lexicon"):
        ann.verifier.verify(*attempt)
    verifier = Verifier(bundle, ann.verifier.store.directory, lexicon=tmp_path / "words.txt")
    assert verifier.verify(*attempt).speaker_score > verifier.threshold


def test_praat_reads_the_explanation(ann, tmp_path):
    decision = ann.verifier.verify("ann", *ann.genuine, explain=tmp_path / "why.TextGrid")
    grid = parselmouth.read(str(tmp_path / "why.TextGrid"))
    for tier, segments in enumerate((decision.words, decision.phones), 1):
        for s in segments:
            interval = call(grid, "Get interval at time", tier, (s.start_s + s.end_s) / 2)
            assert call(grid, "Get label of interval", tier, interval) == s.label


def test_prompts_are_unpredictable_and_enrolment_covers_their_words():
    from tdsv.data.text import words

    prompts = [tdsv.verification_prompt() for _ in range(300)]
    assert len(set(prompts)) > 290
    for count in 1, 6:
        assert set(words(" ".join(tdsv.enrollment_prompts(count)))) == set(words(" ".join(prompts)))
